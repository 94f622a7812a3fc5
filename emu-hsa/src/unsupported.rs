//! The rest of AMD's HSA library. A program that links these must start, and hear by name what is missing.

use crate::prelude::*;

pub fn refuse(what: &str) -> Status {
    Status::ERROR.announced(format_args!("{what} is not supported"))
}

macro_rules! unsupported {
    ($($name:ident)*) => {$(
        #[hsa_api]
        fn $name() -> Result {
            Err(refuse(stringify!($name)))
        }
    )*};
}

unsupported! {
    hsa_agent_get_exception_policies hsa_agent_iterate_caches hsa_agent_iterate_regions
    hsa_agent_major_extension_supported hsa_amd_ais_file_read
    hsa_amd_ais_file_write hsa_amd_async_function hsa_amd_coherency_get_type hsa_amd_coherency_set_type
    hsa_amd_deregister_deallocation_callback hsa_amd_image_create hsa_amd_image_get_info_max_dim
    hsa_amd_interop_map_buffer hsa_amd_interop_unmap_buffer hsa_amd_ipc_signal_attach hsa_amd_ipc_signal_create
    hsa_amd_memory_fill hsa_amd_memory_migrate hsa_amd_memory_pool_can_migrate hsa_amd_pointer_info_set_userdata
    hsa_amd_portable_close_dmabuf hsa_amd_portable_export_dmabuf hsa_amd_portable_export_dmabuf_v2
    hsa_amd_profiling_convert_tick_to_system_domain hsa_amd_queue_cu_get_mask hsa_amd_queue_get_info
    hsa_amd_register_deallocation_callback hsa_amd_signal_wait_all hsa_amd_signal_wait_any hsa_amd_spm_acquire
    hsa_amd_spm_release hsa_amd_spm_set_dest_buffer hsa_amd_vmem_get_alloc_properties_from_handle hsa_cache_get_info
    hsa_code_object_deserialize hsa_code_object_destroy hsa_code_object_get_info hsa_code_object_get_symbol
    hsa_code_object_get_symbol_from_name hsa_code_object_iterate_symbols hsa_code_object_reader_create_from_file
    hsa_code_object_serialize hsa_code_symbol_get_info hsa_executable_agent_global_variable_define hsa_executable_create
    hsa_executable_get_info hsa_executable_get_symbol hsa_executable_global_variable_define
    hsa_executable_iterate_agent_symbols hsa_executable_iterate_program_symbols hsa_executable_load_code_object
    hsa_executable_load_program_code_object hsa_executable_readonly_variable_define hsa_executable_validate
    hsa_executable_validate_alt hsa_ext_image_clear hsa_ext_image_copy hsa_ext_image_data_get_info_with_layout
    hsa_ext_image_get_capability hsa_ext_image_get_capability_with_layout hsa_ext_program_add_module
    hsa_ext_program_create hsa_ext_program_destroy hsa_ext_program_finalize hsa_ext_program_get_info
    hsa_ext_program_iterate_modules hsa_extension_get_name hsa_isa_compatible hsa_isa_from_name
    hsa_isa_get_exception_policies hsa_isa_get_info hsa_isa_get_round_method hsa_isa_iterate_wavefronts
    hsa_memory_allocate hsa_memory_assign_agent hsa_memory_free hsa_queue_cas_write_index_acq_rel
    hsa_queue_cas_write_index_acquire hsa_queue_cas_write_index_relaxed hsa_queue_cas_write_index_release
    hsa_queue_cas_write_index_scacq_screl hsa_queue_cas_write_index_scacquire hsa_queue_cas_write_index_screlease
    hsa_queue_inactivate hsa_queue_store_read_index_relaxed hsa_queue_store_read_index_release
    hsa_queue_store_read_index_screlease hsa_region_get_info hsa_signal_and_acq_rel hsa_signal_and_acquire
    hsa_signal_and_relaxed hsa_signal_and_release hsa_signal_and_scacq_screl hsa_signal_and_scacquire
    hsa_signal_and_screlease hsa_signal_cas_acq_rel hsa_signal_cas_acquire hsa_signal_cas_relaxed hsa_signal_cas_release
    hsa_signal_cas_scacq_screl hsa_signal_cas_scacquire hsa_signal_cas_screlease hsa_signal_group_create
    hsa_signal_group_destroy hsa_signal_group_wait_any_relaxed hsa_signal_group_wait_any_scacquire hsa_signal_or_acq_rel
    hsa_signal_or_acquire hsa_signal_or_relaxed hsa_signal_or_release hsa_signal_or_scacq_screl hsa_signal_or_scacquire
    hsa_signal_or_screlease hsa_signal_xor_acq_rel hsa_signal_xor_acquire hsa_signal_xor_relaxed hsa_signal_xor_release
    hsa_signal_xor_scacq_screl hsa_signal_xor_scacquire hsa_signal_xor_screlease hsa_soft_queue_create
    hsa_system_get_extension_table hsa_system_major_extension_supported hsa_ven_amd_pcs_create
    hsa_ven_amd_pcs_create_from_id hsa_ven_amd_pcs_destroy hsa_ven_amd_pcs_flush hsa_ven_amd_pcs_iterate_configuration
    hsa_ven_amd_pcs_start hsa_ven_amd_pcs_stop hsa_wavefront_get_info
}
