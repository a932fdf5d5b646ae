//! OpenCL's error codes and their names, which plans and overlays use without a driver.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an OpenCL call returned in place of success. It prints as in plans: `invalid_value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ErrorCode(pub i32);

impl ErrorCode {
    pub const NAMES: &[(i32, &str)] = &[
        (-1, "device_not_found"),
        (-2, "device_not_available"),
        (-3, "compiler_not_available"),
        (-4, "mem_object_allocation_failure"),
        (-5, "out_of_resources"),
        (-6, "out_of_host_memory"),
        (-7, "profiling_info_not_available"),
        (-8, "mem_copy_overlap"),
        (-9, "image_format_mismatch"),
        (-10, "image_format_not_supported"),
        (-11, "build_program_failure"),
        (-12, "map_failure"),
        (-13, "misaligned_sub_buffer_offset"),
        (-14, "exec_status_error_for_events_in_wait_list"),
        (-15, "compile_program_failure"),
        (-16, "linker_not_available"),
        (-17, "link_program_failure"),
        (-18, "device_partition_failed"),
        (-19, "kernel_arg_info_not_available"),
        (-30, "invalid_value"),
        (-31, "invalid_device_type"),
        (-32, "invalid_platform"),
        (-33, "invalid_device"),
        (-34, "invalid_context"),
        (-35, "invalid_queue_properties"),
        (-36, "invalid_command_queue"),
        (-37, "invalid_host_ptr"),
        (-38, "invalid_mem_object"),
        (-39, "invalid_image_format_descriptor"),
        (-40, "invalid_image_size"),
        (-41, "invalid_sampler"),
        (-42, "invalid_binary"),
        (-43, "invalid_build_options"),
        (-44, "invalid_program"),
        (-45, "invalid_program_executable"),
        (-46, "invalid_kernel_name"),
        (-47, "invalid_kernel_definition"),
        (-48, "invalid_kernel"),
        (-49, "invalid_arg_index"),
        (-50, "invalid_arg_value"),
        (-51, "invalid_arg_size"),
        (-52, "invalid_kernel_args"),
        (-53, "invalid_work_dimension"),
        (-54, "invalid_work_group_size"),
        (-55, "invalid_work_item_size"),
        (-56, "invalid_global_offset"),
        (-57, "invalid_event_wait_list"),
        (-58, "invalid_event"),
        (-59, "invalid_operation"),
        (-60, "invalid_gl_object"),
        (-61, "invalid_buffer_size"),
        (-62, "invalid_mip_level"),
        (-63, "invalid_global_work_size"),
        (-64, "invalid_property"),
        (-65, "invalid_image_descriptor"),
        (-66, "invalid_compiler_options"),
        (-67, "invalid_linker_options"),
        (-68, "invalid_device_partition_count"),
        (-69, "invalid_pipe_size"),
        (-70, "invalid_device_queue"),
        (-71, "invalid_spec_id"),
        (-72, "max_size_restriction_exceeded"),
        (-1138, "invalid_command_buffer_khr"),
        (-1139, "invalid_sync_point_wait_list_khr"),
        (-1140, "incompatible_command_queue_khr"),
        (-1141, "invalid_mutable_command_khr"),
    ];

    /// The code with this lower-case `name`, which has no `cl_` prefix.
    pub fn named(name: &str) -> Option<Self> {
        let row = Self::NAMES.iter().find(|(_, own)| *own == name);
        row.map(|&(code, _)| Self(code))
    }

    /// Whether a context may fail every later call after this error, even if its queue still answers.
    pub fn may_lose_context(name: &str) -> bool {
        let names = [
            "device_not_available",
            "error_9999",
            "exec_status_error_for_events_in_wait_list",
            "invalid_command_queue",
            "out_of_resources",
        ];
        names.contains(&name)
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match Self::NAMES.iter().find(|(code, _)| *code == self.0) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "error_{}", self.0.unsigned_abs()),
        }
    }
}
