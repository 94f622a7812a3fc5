//! Pure operations, applied lane by lane.

/// How an operation reads its first argument. Values themselves are only words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    U32,
    I32,
    U64,
    I64,
    /// In the low half of a word. Arithmetic on it is done in [`F32`](Self::F32).
    F16,
    F32,
    F64,
}

impl Type {
    pub fn words(self) -> u8 {
        if matches!(self, Self::U64 | Self::I64 | Self::F64) { 2 } else { 1 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// Plain bits of the same size.
    pub fn unsigned(self) -> Self {
        match self {
            Self::Bool => self,
            _ if self.words() == 2 => Self::U64,
            _ => Self::U32,
        }
    }
}

/// Where a float goes that is not rounded to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Up,
    Down,
    TowardsZero,
}

/// Integers wrap. Floats round to nearest and keep denormals. The names in brackets are the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add,
    Sub,
    Mul,
    /// For floats: a quiet NaN loses, a signalling one wins, and −0 is below +0.
    Min,
    Max,
    /// For floats: any NaN loses.
    MinNumber,
    MaxNumber,
    Equal,
    /// True for NaN, unlike the other comparisons.
    NotEqual,
    Less,
    LessOrEqual,
    /// (if true, if false, truth)
    Select,
    /// To an integer it truncates and saturates, and NaN gives zero.
    Convert(Type),

    And,
    /// (a, b): a and not b.
    AndNot,
    Or,
    OrNot,
    Xor,
    /// (value, 32-bit count). The count is taken modulo the width.
    ShiftLeft,
    ShiftRight,
    /// (value, offset, width), both modulo 32.
    BitField,
    /// (high, low, selectors): the meaning of `v_perm_b32`.
    PermuteBytes,
    ReverseBits,
    CountOnes,
    /// All ones if the value is zero.
    LeadingZeros,
    TrailingZeros,
    /// The high word of the product.
    MulHigh,
    /// The sum of the products of four bytes. It says of each factor whether its bytes have signs.
    DotOfBytes([bool; 2]),
    /// (a, b, c): a + b, a × b or a << b, and then plus c. Indices are made of these.
    Add3,
    MulAdd,
    ShiftAdd,
    /// (a, b, 64-bit c): the whole product, plus c. The flag is the 65th bit of the sum.
    WideMulAdd,
    /// (a, b, carry in if there is one). The flag is the carry out.
    AddWithCarry,
    /// (a, b, borrow in). The flag is the borrow out.
    SubWithBorrow,
    /// The flag is whether a signed sum overflowed.
    AddWithOverflow,

    Fma,
    /// (a, b, c): c − a × b.
    NegatedFma,
    /// Rounds to odd, so that rounding its result to half precision rounds only once. For products that are exact.
    FmaToOdd,
    /// Stands for every sum and product in a rounding mode other than to nearest.
    DirectedFma(Direction),
    /// In single precision this and the next four read and give denormals as zero.
    Reciprocal,
    ReciprocalSqrt,
    Sqrt,
    Exp2,
    Log2,
    Floor,
    Ceil,
    Truncate,
    RoundEven,
    /// Of an angle in whole turns.
    Sin,
    Cos,
    /// (value, signed 32-bit exponent)
    Ldexp,
    /// The two results of `frexp`.
    Mantissa,
    Exponent,
    /// (value, mask of the ten classes of `v_cmp_class`)
    IsInClass,
    FlushDenormal,
    /// The steps of a correctly rounded division, named after their instructions: (value, denominator, numerator).
    /// The flag is whether the scaling changes the quotient.
    DivScale,
    /// (a, b, c, whether the quotient was scaled)
    DivFmas,
    /// (quotient, denominator, numerator)
    DivFixup,
    /// (angle, segment): 53 bits of 2/π, for reducing a large angle.
    TrigPreop,
}

impl Alu {
    pub fn result_type(self, ty: Type) -> Type {
        use Alu::*;
        match self {
            Equal | NotEqual | Less | LessOrEqual | IsInClass => Type::Bool,
            Convert(to) => to,
            WideMulAdd if ty.is_signed() => Type::I64,
            WideMulAdd => Type::U64,
            CountOnes | LeadingZeros | TrailingZeros => Type::U32,
            Exponent => Type::I32,
            _ => ty,
        }
    }

    pub fn has_own_flag(self) -> bool {
        matches!(
            self,
            Self::AddWithCarry | Self::SubWithBorrow | Self::AddWithOverflow | Self::WideMulAdd | Self::DivScale
        )
    }

    /// The one type that stands for all those on which the operation has the same bits.
    pub fn canonical_type(self, ty: Type) -> Type {
        use Alu::*;
        match self {
            Select | Add3 | MulAdd | ShiftAdd | And | AndNot | Or | OrNot | Xor | ShiftLeft | PermuteBytes
            | ReverseBits => ty.unsigned(),
            CountOnes | LeadingZeros | TrailingZeros | AddWithCarry | SubWithBorrow => ty.unsigned(),
            Add | Sub | Mul | Equal | NotEqual if !ty.is_float() => ty.unsigned(),
            _ => ty,
        }
    }
}
