//! The name of each opcode of gfx90a and gfx942, as `llvm-mc` disassembles it.
//!
//! A table lists names in the order of their opcodes. A number moves on to that opcode. `a|b` is `a` on gfx90a and `b`
//! on gfx942, where either may be missing.

use std::sync::OnceLock;

use crate::Processor;
use crate::instruction::Mnemonic;

pub(super) struct Table {
    text: fn() -> String,
    /// For each processor, by opcode.
    parsed: OnceLock<[Vec<Option<Mnemonic>>; 2]>,
}

impl Table {
    const fn new(text: fn() -> String) -> Self {
        Self { text, parsed: OnceLock::new() }
    }

    pub fn get(&self, processor: Processor, opcode: u32) -> Option<Mnemonic> {
        let parse = || {
            let text = &*(self.text)().leak();
            [0, 1].map(|column| parse_column(text, column))
        };
        *self.parsed.get_or_init(parse)[processor as usize].get(opcode as usize)?
    }
}

fn parse_column(text: &'static str, column: usize) -> Vec<Option<Mnemonic>> {
    let mut names = Vec::new();
    for token in text.split_whitespace() {
        match token.parse() {
            Ok(opcode) => names.resize(opcode, None),
            Err(_) => {
                let name = token.split('|').nth(column).unwrap_or(token);
                names.push((!name.is_empty()).then(|| Mnemonic::parse(name)));
            }
        }
    }
    names
}

pub(super) static SOP2: Table = Table::new(|| {
    "\
    s_add_u32 s_sub_u32 s_add_i32 s_sub_i32 s_addc_u32 s_subb_u32 s_min_i32 s_min_u32 s_max_i32 s_max_u32
    s_cselect_b32 s_cselect_b64 s_and_b32 s_and_b64 s_or_b32 s_or_b64 s_xor_b32 s_xor_b64 s_andn2_b32 s_andn2_b64
    s_orn2_b32 s_orn2_b64 s_nand_b32 s_nand_b64 s_nor_b32 s_nor_b64 s_xnor_b32 s_xnor_b64 s_lshl_b32 s_lshl_b64
    s_lshr_b32 s_lshr_b64 s_ashr_i32 s_ashr_i64 s_bfm_b32 s_bfm_b64 s_mul_i32 s_bfe_u32 s_bfe_i32 s_bfe_u64 s_bfe_i64
    s_cbranch_g_fork s_absdiff_i32 s_rfe_restore_b64 s_mul_hi_u32 s_mul_hi_i32 s_lshl1_add_u32 s_lshl2_add_u32
    s_lshl3_add_u32 s_lshl4_add_u32 s_pack_ll_b32_b16 s_pack_lh_b32_b16 s_pack_hh_b32_b16"
        .into()
});

pub(super) static SOPK: Table = Table::new(|| {
    "\
    s_movk_i32 s_cmovk_i32 s_cmpk_eq_i32 s_cmpk_lg_i32 s_cmpk_gt_i32 s_cmpk_ge_i32 s_cmpk_lt_i32 s_cmpk_le_i32
    s_cmpk_eq_u32 s_cmpk_lg_u32 s_cmpk_gt_u32 s_cmpk_ge_u32 s_cmpk_lt_u32 s_cmpk_le_u32 s_addk_i32 s_mulk_i32
    s_cbranch_i_fork s_getreg_b32 s_setreg_b32 20 s_setreg_imm32_b32 s_call_b64"
        .into()
});

pub(super) static SOP1: Table = Table::new(|| {
    "\
    s_mov_b32 s_mov_b64 s_cmov_b32 s_cmov_b64 s_not_b32 s_not_b64 s_wqm_b32 s_wqm_b64 s_brev_b32 s_brev_b64
    s_bcnt0_i32_b32 s_bcnt0_i32_b64 s_bcnt1_i32_b32 s_bcnt1_i32_b64 s_ff0_i32_b32 s_ff0_i32_b64 s_ff1_i32_b32
    s_ff1_i32_b64 s_flbit_i32_b32 s_flbit_i32_b64 s_flbit_i32 s_flbit_i32_i64 s_sext_i32_i8 s_sext_i32_i16
    s_bitset0_b32 s_bitset0_b64 s_bitset1_b32 s_bitset1_b64 s_getpc_b64 s_setpc_b64 s_swappc_b64 s_rfe_b64
    s_and_saveexec_b64 s_or_saveexec_b64 s_xor_saveexec_b64 s_andn2_saveexec_b64 s_orn2_saveexec_b64
    s_nand_saveexec_b64 s_nor_saveexec_b64 s_xnor_saveexec_b64 s_quadmask_b32 s_quadmask_b64 s_movrels_b32
    s_movrels_b64 s_movreld_b32 s_movreld_b64 s_cbranch_join 48 s_abs_i32 50 s_set_gpr_idx_idx s_andn1_saveexec_b64
    s_orn1_saveexec_b64 s_andn1_wrexec_b64 s_andn2_wrexec_b64 s_bitreplicate_b64_b32"
        .into()
});

pub(super) static SOPC: Table = Table::new(|| {
    "\
    s_cmp_eq_i32 s_cmp_lg_i32 s_cmp_gt_i32 s_cmp_ge_i32 s_cmp_lt_i32 s_cmp_le_i32 s_cmp_eq_u32 s_cmp_lg_u32
    s_cmp_gt_u32 s_cmp_ge_u32 s_cmp_lt_u32 s_cmp_le_u32 s_bitcmp0_b32 s_bitcmp1_b32 s_bitcmp0_b64 s_bitcmp1_b64
    s_setvskip s_set_gpr_idx_on s_cmp_eq_u64 s_cmp_lg_u64"
        .into()
});

pub(super) static SOPP: Table = Table::new(|| {
    "\
    s_nop s_endpgm s_branch s_wakeup s_cbranch_scc0 s_cbranch_scc1 s_cbranch_vccz s_cbranch_vccnz s_cbranch_execz
    s_cbranch_execnz s_barrier s_setkill s_waitcnt s_sethalt s_sleep s_setprio s_sendmsg s_sendmsghalt s_trap
    s_icache_inv s_incperflevel s_decperflevel s_ttracedata s_cbranch_cdbgsys s_cbranch_cdbguser
    s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user s_endpgm_saved s_set_gpr_idx_off s_set_gpr_idx_mode
    s_endpgm_ordered_ps_done"
        .into()
});

pub(super) static SMEM: Table = Table::new(|| {
    "\
    s_load_dword s_load_dwordx2 s_load_dwordx4 s_load_dwordx8 s_load_dwordx16 s_scratch_load_dword
    s_scratch_load_dwordx2 s_scratch_load_dwordx4 s_buffer_load_dword s_buffer_load_dwordx2 s_buffer_load_dwordx4
    s_buffer_load_dwordx8 s_buffer_load_dwordx16 16 s_store_dword s_store_dwordx2 s_store_dwordx4
    21 s_scratch_store_dword s_scratch_store_dwordx2 s_scratch_store_dwordx4 s_buffer_store_dword
    s_buffer_store_dwordx2 s_buffer_store_dwordx4 32 s_dcache_inv s_dcache_wb s_dcache_inv_vol s_dcache_wb_vol
    s_memtime s_memrealtime s_atc_probe s_atc_probe_buffer s_dcache_discard s_dcache_discard_x2
    64 s_buffer_atomic_swap s_buffer_atomic_cmpswap s_buffer_atomic_add s_buffer_atomic_sub s_buffer_atomic_smin
    s_buffer_atomic_umin s_buffer_atomic_smax s_buffer_atomic_umax s_buffer_atomic_and s_buffer_atomic_or
    s_buffer_atomic_xor s_buffer_atomic_inc s_buffer_atomic_dec 96 s_buffer_atomic_swap_x2 s_buffer_atomic_cmpswap_x2
    s_buffer_atomic_add_x2 s_buffer_atomic_sub_x2 s_buffer_atomic_smin_x2 s_buffer_atomic_umin_x2
    s_buffer_atomic_smax_x2 s_buffer_atomic_umax_x2 s_buffer_atomic_and_x2 s_buffer_atomic_or_x2
    s_buffer_atomic_xor_x2 s_buffer_atomic_inc_x2 s_buffer_atomic_dec_x2 128 s_atomic_swap s_atomic_cmpswap
    s_atomic_add s_atomic_sub s_atomic_smin s_atomic_umin s_atomic_smax s_atomic_umax s_atomic_and s_atomic_or
    s_atomic_xor s_atomic_inc s_atomic_dec 160 s_atomic_swap_x2 s_atomic_cmpswap_x2 s_atomic_add_x2 s_atomic_sub_x2
    s_atomic_smin_x2 s_atomic_umin_x2 s_atomic_smax_x2 s_atomic_umax_x2 s_atomic_and_x2 s_atomic_or_x2 s_atomic_xor_x2
    s_atomic_inc_x2 s_atomic_dec_x2"
        .into()
});

pub(super) static VOP2: Table = Table::new(|| {
    "\
    v_cndmask_b32 v_add_f32 v_sub_f32 v_subrev_f32 v_fmac_f64 v_mul_f32 v_mul_i32_i24 v_mul_hi_i32_i24 v_mul_u32_u24
    v_mul_hi_u32_u24 v_min_f32 v_max_f32 v_min_i32 v_max_i32 v_min_u32 v_max_u32 v_lshrrev_b32 v_ashrrev_i32
    v_lshlrev_b32 v_and_b32 v_or_b32 v_xor_b32 v_mac_f32| v_madmk_f32|v_fmamk_f32 v_madak_f32|v_fmaak_f32 v_add_co_u32
    v_sub_co_u32 v_subrev_co_u32 v_addc_co_u32 v_subb_co_u32 v_subbrev_co_u32 v_add_f16 v_sub_f16 v_subrev_f16
    v_mul_f16 v_mac_f16 v_madmk_f16 v_madak_f16 v_add_u16 v_sub_u16 v_subrev_u16 v_mul_lo_u16 v_lshlrev_b16
    v_lshrrev_b16 v_ashrrev_i16 v_max_f16 v_min_f16 v_max_u16 v_max_i16 v_min_u16 v_min_i16 v_ldexp_f16 v_add_u32
    v_sub_u32 v_subrev_u32 v_dot2c_f32_f16 v_dot2c_i32_i16 v_dot4c_i32_i8 v_dot8c_i32_i4 v_fmac_f32 v_pk_fmac_f16
    v_xnor_b32"
        .into()
});

pub(super) static VOP1: Table = Table::new(|| {
    "\
    v_nop v_mov_b32 v_readfirstlane_b32 v_cvt_i32_f64 v_cvt_f64_i32 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_u32_f32
    v_cvt_i32_f32 10 v_cvt_f16_f32 v_cvt_f32_f16 v_cvt_rpi_i32_f32 v_cvt_flr_i32_f32 v_cvt_off_f32_i4 v_cvt_f32_f64
    v_cvt_f64_f32 v_cvt_f32_ubyte0 v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3 v_cvt_u32_f64 v_cvt_f64_u32
    v_trunc_f64 v_ceil_f64 v_rndne_f64 v_floor_f64 v_fract_f32 v_trunc_f32 v_ceil_f32 v_rndne_f32 v_floor_f32
    v_exp_f32 v_log_f32 v_rcp_f32 v_rcp_iflag_f32 v_rsq_f32 v_rcp_f64 v_rsq_f64 v_sqrt_f32 v_sqrt_f64 v_sin_f32
    v_cos_f32 v_not_b32 v_bfrev_b32 v_ffbh_u32 v_ffbl_b32 v_ffbh_i32 v_frexp_exp_i32_f64 v_frexp_mant_f64 v_fract_f64
    v_frexp_exp_i32_f32 v_frexp_mant_f32 v_clrexcp 55 v_screen_partition_4se_b32 |v_mov_b64 v_cvt_f16_u16
    v_cvt_f16_i16 v_cvt_u16_f16 v_cvt_i16_f16 v_rcp_f16 v_sqrt_f16 v_rsq_f16 v_log_f16 v_exp_f16 v_frexp_mant_f16
    v_frexp_exp_i16_f16 v_floor_f16 v_ceil_f16 v_trunc_f16 v_rndne_f16 v_fract_f16 v_sin_f16 v_cos_f16
    v_exp_legacy_f32 v_log_legacy_f32 v_cvt_norm_i16_f16 v_cvt_norm_u16_f16 v_sat_pk_u8_i16 81 v_swap_b32
    v_accvgpr_mov_b32 84 |v_cvt_f32_fp8 |v_cvt_f32_bf8 |v_cvt_pk_f32_fp8 |v_cvt_pk_f32_bf8"
        .into()
});

pub(super) static VOP3: Table = Table::new(|| {
    "\
    448 v_mad_legacy_f32| v_mad_f32| v_mad_i32_i24 v_mad_u32_u24 v_cubeid_f32 v_cubesc_f32 v_cubetc_f32 v_cubema_f32
    v_bfe_u32 v_bfe_i32 v_bfi_b32 v_fma_f32 v_fma_f64 v_lerp_u8 v_alignbit_b32 v_alignbyte_b32 v_min3_f32 v_min3_i32
    v_min3_u32 v_max3_f32 v_max3_i32 v_max3_u32 v_med3_f32 v_med3_i32 v_med3_u32 v_sad_u8 v_sad_hi_u8 v_sad_u16
    v_sad_u32 v_cvt_pk_u8_f32 v_div_fixup_f32 v_div_fixup_f64 v_div_scale_f32 v_div_scale_f64 v_div_fmas_f32
    v_div_fmas_f64 v_msad_u8 v_qsad_pk_u16_u8 v_mqsad_pk_u16_u8 v_mqsad_u32_u8 v_mad_u64_u32 v_mad_i64_i32
    v_mad_legacy_f16 v_mad_legacy_u16 v_mad_legacy_i16 v_perm_b32 v_fma_legacy_f16 v_div_fixup_legacy_f16
    v_cvt_pkaccum_u8_f32 v_mad_u32_u16 v_mad_i32_i16 v_xad_u32 v_min3_f16 v_min3_i16 v_min3_u16 v_max3_f16 v_max3_i16
    v_max3_u16 v_med3_f16 v_med3_i16 v_med3_u16 v_lshl_add_u32 v_add_lshl_u32 v_add3_u32 v_lshl_or_b32 v_and_or_b32
    v_or3_b32 v_mad_f16 v_mad_u16 v_mad_i16 v_fma_f16 v_div_fixup_f16 |v_lshl_add_u64 640 v_add_f64 v_mul_f64
    v_min_f64 v_max_f64 v_ldexp_f64 v_mul_lo_u32 v_mul_hi_u32 v_mul_hi_i32 v_ldexp_f32 v_readlane_b32 v_writelane_b32
    v_bcnt_u32_b32 v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32 655 v_lshlrev_b64 v_lshrrev_b64 v_ashrrev_i64
    v_trig_preop_f64 v_bfm_b32 v_cvt_pknorm_i16_f32 v_cvt_pknorm_u16_f32 v_cvt_pkrtz_f16_f32 v_cvt_pk_u16_u32
    v_cvt_pk_i16_i32 v_cvt_pknorm_i16_f16 v_cvt_pknorm_u16_f16 668 v_add_i32 v_sub_i32 v_add_i16 v_sub_i16
    v_pack_b32_f16 v_mul_legacy_f32 |v_cvt_pk_fp8_f32 |v_cvt_pk_bf8_f32 |v_cvt_sr_fp8_f32 |v_cvt_sr_bf8_f32"
        .into()
});

pub(super) static VOP3P: Table = Table::new(|| {
    "\
    v_pk_mad_i16 v_pk_mul_lo_u16 v_pk_add_i16 v_pk_sub_i16 v_pk_lshlrev_b16 v_pk_lshrrev_b16 v_pk_ashrrev_i16
    v_pk_max_i16 v_pk_min_i16 v_pk_mad_u16 v_pk_add_u16 v_pk_sub_u16 v_pk_max_u16 v_pk_min_u16 v_pk_fma_f16
    v_pk_add_f16 v_pk_mul_f16 v_pk_min_f16 v_pk_max_f16 32 v_fma_mix_f32 v_fma_mixlo_f16 v_fma_mixhi_f16
    v_dot2_f32_f16 38 v_dot2_i32_i16 v_dot2_u32_u16 v_dot4_i32_i8 v_dot4_u32_u8 v_dot8_i32_i4 v_dot8_u32_u4
    48 v_pk_fma_f32 v_pk_mul_f32 v_pk_add_f32 v_pk_mov_b32 62 |v_mfma_f32_16x16x8_xf32 |v_mfma_f32_32x32x4_xf32
    v_mfma_f32_32x32x1f32|v_mfma_f32_32x32x1_2b_f32 v_mfma_f32_16x16x1f32|v_mfma_f32_16x16x1_4b_f32
    v_mfma_f32_4x4x1f32|v_mfma_f32_4x4x1_16b_f32 68 v_mfma_f32_32x32x2f32|v_mfma_f32_32x32x2_f32
    v_mfma_f32_16x16x4f32|v_mfma_f32_16x16x4_f32 72 v_mfma_f32_32x32x4f16|v_mfma_f32_32x32x4_2b_f16
    v_mfma_f32_16x16x4f16|v_mfma_f32_16x16x4_4b_f16 v_mfma_f32_4x4x4f16|v_mfma_f32_4x4x4_16b_f16
    76 v_mfma_f32_32x32x8f16|v_mfma_f32_32x32x8_f16 v_mfma_f32_16x16x16f16|v_mfma_f32_16x16x16_f16
    80 v_mfma_i32_32x32x4i8|v_mfma_i32_32x32x4_2b_i8 v_mfma_i32_16x16x4i8|v_mfma_i32_16x16x4_4b_i8
    v_mfma_i32_4x4x4i8|v_mfma_i32_4x4x4_16b_i8 84 v_mfma_i32_32x32x8i8| v_mfma_i32_16x16x16i8| |v_mfma_i32_32x32x16_i8
    |v_mfma_i32_16x16x32_i8 v_accvgpr_read_b32 v_accvgpr_write_b32 93 |v_mfma_f32_32x32x4_2b_bf16
    |v_mfma_f32_16x16x4_4b_bf16 |v_mfma_f32_4x4x4_16b_bf16 |v_mfma_f32_32x32x8_bf16 |v_mfma_f32_16x16x16_bf16
    |v_smfmac_f32_16x16x32_f16 v_mfma_f32_32x32x4bf16_1k| v_mfma_f32_16x16x4bf16_1k|v_smfmac_f32_32x32x16_f16
    v_mfma_f32_4x4x4bf16_1k| v_mfma_f32_32x32x8bf16_1k|v_smfmac_f32_16x16x32_bf16 v_mfma_f32_16x16x16bf16_1k|
    v_mfma_f32_32x32x2bf16|v_smfmac_f32_32x32x16_bf16 v_mfma_f32_16x16x2bf16| |v_smfmac_i32_16x16x64_i8
    v_mfma_f32_4x4x2bf16| v_mfma_f32_32x32x4bf16|v_smfmac_i32_32x32x32_i8 v_mfma_f32_16x16x8bf16|
    v_mfma_f64_16x16x4f64|v_mfma_f64_16x16x4_f64 v_mfma_f64_4x4x4f64|v_mfma_f64_4x4x4_4b_f64
    |v_mfma_f32_16x16x32_bf8_bf8 |v_mfma_f32_16x16x32_bf8_fp8 |v_mfma_f32_16x16x32_fp8_bf8
    |v_mfma_f32_16x16x32_fp8_fp8 |v_mfma_f32_32x32x16_bf8_bf8 |v_mfma_f32_32x32x16_bf8_fp8
    |v_mfma_f32_32x32x16_fp8_bf8 |v_mfma_f32_32x32x16_fp8_fp8 |v_smfmac_f32_16x16x64_bf8_bf8
    |v_smfmac_f32_16x16x64_bf8_fp8 |v_smfmac_f32_16x16x64_fp8_bf8 |v_smfmac_f32_16x16x64_fp8_fp8
    |v_smfmac_f32_32x32x32_bf8_bf8 |v_smfmac_f32_32x32x32_bf8_fp8 |v_smfmac_f32_32x32x32_fp8_bf8
    |v_smfmac_f32_32x32x32_fp8_fp8"
        .into()
});

pub(super) static DS: Table = Table::new(|| {
    "\
    ds_add_u32 ds_sub_u32 ds_rsub_u32 ds_inc_u32 ds_dec_u32 ds_min_i32 ds_max_i32 ds_min_u32 ds_max_u32 ds_and_b32
    ds_or_b32 ds_xor_b32 ds_mskor_b32 ds_write_b32 ds_write2_b32 ds_write2st64_b32 ds_cmpst_b32 ds_cmpst_f32
    ds_min_f32 ds_max_f32 ds_nop ds_add_f32 23 |ds_pk_add_f16 |ds_pk_add_bf16 29 ds_write_addtid_b32 ds_write_b8
    ds_write_b16 ds_add_rtn_u32 ds_sub_rtn_u32 ds_rsub_rtn_u32 ds_inc_rtn_u32 ds_dec_rtn_u32 ds_min_rtn_i32
    ds_max_rtn_i32 ds_min_rtn_u32 ds_max_rtn_u32 ds_and_rtn_b32 ds_or_rtn_b32 ds_xor_rtn_b32 ds_mskor_rtn_b32
    ds_wrxchg_rtn_b32 ds_wrxchg2_rtn_b32 ds_wrxchg2st64_rtn_b32 ds_cmpst_rtn_b32 ds_cmpst_rtn_f32 ds_min_rtn_f32
    ds_max_rtn_f32 ds_wrap_rtn_b32 ds_add_rtn_f32 ds_read_b32 ds_read2_b32 ds_read2st64_b32 ds_read_i8 ds_read_u8
    ds_read_i16 ds_read_u16 ds_swizzle_b32 ds_permute_b32 ds_bpermute_b32 ds_add_u64 ds_sub_u64 ds_rsub_u64 ds_inc_u64
    ds_dec_u64 ds_min_i64 ds_max_i64 ds_min_u64 ds_max_u64 ds_and_b64 ds_or_b64 ds_xor_b64 ds_mskor_b64 ds_write_b64
    ds_write2_b64 ds_write2st64_b64 ds_cmpst_b64 ds_cmpst_f64 ds_min_f64 ds_max_f64 ds_write_b8_d16_hi
    ds_write_b16_d16_hi ds_read_u8_d16 ds_read_u8_d16_hi ds_read_i8_d16 ds_read_i8_d16_hi ds_read_u16_d16
    ds_read_u16_d16_hi ds_add_f64 96 ds_add_rtn_u64 ds_sub_rtn_u64 ds_rsub_rtn_u64 ds_inc_rtn_u64 ds_dec_rtn_u64
    ds_min_rtn_i64 ds_max_rtn_i64 ds_min_rtn_u64 ds_max_rtn_u64 ds_and_rtn_b64 ds_or_rtn_b64 ds_xor_rtn_b64
    ds_mskor_rtn_b64 ds_wrxchg_rtn_b64 ds_wrxchg2_rtn_b64 ds_wrxchg2st64_rtn_b64 ds_cmpst_rtn_b64 ds_cmpst_rtn_f64
    ds_min_rtn_f64 ds_max_rtn_f64 118 ds_read_b64 ds_read2_b64 ds_read2st64_b64 124 ds_add_rtn_f64
    126 ds_condxchg32_rtn_b64 152 ds_gws_sema_release_all ds_gws_init ds_gws_sema_v ds_gws_sema_br ds_gws_sema_p
    ds_gws_barrier 182 ds_read_addtid_b32 |ds_pk_add_rtn_f16 |ds_pk_add_rtn_bf16 189 ds_consume ds_append
    222 ds_write_b96 ds_write_b128 254 ds_read_b96 ds_read_b128"
        .into()
});

pub(super) static VOPC: Table = Table::new(|| {
    let floats = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";
    let integers = "f lt eq le gt ne ge t";
    let groups = [
        (16, "class", "f32"),
        (18, "class", "f64"),
        (20, "class", "f16"),
        (32, floats, "f16"),
        (64, floats, "f32"),
        (96, floats, "f64"),
        (160, integers, "i16 u16"),
        (192, integers, "i32 u32"),
        (224, integers, "i64 u64"),
    ];
    let mut text = String::new();
    for (first, conditions, formats) in groups {
        text += &format!(" {first}");
        for (prefix, format) in ["cmp", "cmpx"].iter().flat_map(|prefix| formats.split(' ').map(move |f| (prefix, f))) {
            text.extend(conditions.split(' ').map(|condition| format!(" v_{prefix}_{condition}_{format}")));
        }
    }
    text
});

/// These four runs are shared by the paths to memory. `*` stands for the path's prefix.
const TEXELS: &str = "\
    *_load_format_x *_load_format_xy *_load_format_xyz *_load_format_xyzw *_store_format_x *_store_format_xy
    *_store_format_xyz *_store_format_xyzw *_load_format_d16_x *_load_format_d16_xy *_load_format_d16_xyz
    *_load_format_d16_xyzw *_store_format_d16_x *_store_format_d16_xy *_store_format_d16_xyz *_store_format_d16_xyzw";
const MOVES: &str = "\
    16 *_load_ubyte *_load_sbyte *_load_ushort *_load_sshort *_load_dword *_load_dwordx2 *_load_dwordx3 *_load_dwordx4
    *_store_byte *_store_byte_d16_hi *_store_short *_store_short_d16_hi *_store_dword *_store_dwordx2 *_store_dwordx3
    *_store_dwordx4 *_load_ubyte_d16 *_load_ubyte_d16_hi *_load_sbyte_d16 *_load_sbyte_d16_hi *_load_short_d16
    *_load_short_d16_hi";
const ATOMICS: &str = "\
    64 *_atomic_swap *_atomic_cmpswap *_atomic_add *_atomic_sub *_atomic_smin *_atomic_umin *_atomic_smax
    *_atomic_umax *_atomic_and *_atomic_or *_atomic_xor *_atomic_inc *_atomic_dec";
const WIDE_ATOMICS: &str = "\
    96 *_atomic_swap_x2 *_atomic_cmpswap_x2 *_atomic_add_x2 *_atomic_sub_x2 *_atomic_smin_x2 *_atomic_umin_x2
    *_atomic_smax_x2 *_atomic_umax_x2 *_atomic_and_x2 *_atomic_or_x2 *_atomic_xor_x2 *_atomic_inc_x2 *_atomic_dec_x2";

pub(super) static FLAT: Table = Table::new(|| {
    let runs = [
        MOVES,
        ATOMICS,
        "77 |*_atomic_add_f32 |*_atomic_pk_add_f16 *_atomic_add_f64 *_atomic_min_f64 *_atomic_max_f64
         |*_atomic_pk_add_bf16",
        WIDE_ATOMICS,
    ];
    runs.join(" ").replace('*', "flat")
});

pub(super) static SCRATCH: Table = Table::new(|| {
    let runs =
        [MOVES, "38 |*_load_lds_ubyte |*_load_lds_sbyte |*_load_lds_ushort |*_load_lds_sshort |*_load_lds_dword"];
    runs.join(" ").replace('*', "scratch")
});

pub(super) static GLOBAL: Table = Table::new(|| {
    let runs = [
        MOVES,
        "38 |*_load_lds_ubyte |*_load_lds_sbyte |*_load_lds_ushort |*_load_lds_sshort |*_load_lds_dword",
        ATOMICS,
        "77 *_atomic_add_f32 *_atomic_pk_add_f16 *_atomic_add_f64 *_atomic_min_f64 *_atomic_max_f64
         |*_atomic_pk_add_bf16",
        WIDE_ATOMICS,
    ];
    runs.join(" ").replace('*', "global")
});

pub(super) static MUBUF: Table = Table::new(|| {
    let runs = [
        TEXELS,
        MOVES,
        "38 *_load_format_d16_hi_x *_store_format_d16_hi_x *_wbl2 *_invl2|*_inv 62 *_wbinvl1 *_wbinvl1_vol",
        ATOMICS,
        "77 *_atomic_add_f32 *_atomic_pk_add_f16 *_atomic_add_f64 *_atomic_min_f64 *_atomic_max_f64",
        WIDE_ATOMICS,
    ];
    runs.join(" ").replace('*', "buffer")
});

pub(super) static MTBUF: Table = Table::new(|| TEXELS.replace('*', "tbuffer"));

pub(super) static MIMG: Table = Table::new(|| {
    "\
    *load| *load_mip| *load_pck| *load_pck_sgn| *load_mip_pck| *load_mip_pck_sgn| 8 *store| *store_mip| *store_pck|
    *store_mip_pck| 14 *get_resinfo| 16 *atomic_swap| *atomic_cmpswap| *atomic_add| *atomic_sub| *atomic_smin|
    *atomic_umin| *atomic_smax| *atomic_umax| *atomic_and| *atomic_or| *atomic_xor| *atomic_inc| *atomic_dec| 32
    *sample|"
        .replace('*', "image_")
});
