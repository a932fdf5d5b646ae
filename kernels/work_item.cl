/* This work-item's place in the launch, x fastest, or -1 if it only rounds up a work-group.
   They are macros since some compilers lose the global offset in a function that is not inlined. */
#define PLACE(axis) ((int)(get_global_id(axis) - get_global_offset(axis)))
#define sample_index(grid) (PLACE(0) < grid.x && PLACE(1) < grid.y && PLACE(2) < grid.z \
    ? (PLACE(2) * grid.y + PLACE(1)) * grid.x + PLACE(0) : -1)
