//! The enums that only HIP 7 has.

c_enums! {
    hipMemcpySrcAccessOrder {
        hipMemcpySrcAccessOrderStream = 1,
        hipMemcpySrcAccessOrderDuringApiCall = 2,
        hipMemcpySrcAccessOrderAny = 3,
    }
}
