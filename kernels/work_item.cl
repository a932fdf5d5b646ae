/* These are macros since some compilers lose the global offset in a function that is not inlined.
   They count in size_t, since only then can a compiler see that neighbours use adjacent memory. */
#define PLACE(axis) (get_global_id(axis) - get_global_offset(axis))
/* False for a work-item that only rounds up a work-group. */
#define has_sample(grid) (PLACE(0) < (size_t)grid.x && PLACE(1) < (size_t)grid.y && PLACE(2) < (size_t)grid.z)
/* This work-item's place in the launch, x fastest. */
#define sample_index(grid) ((PLACE(2) * grid.y + PLACE(1)) * grid.x + PLACE(0))
