//! Each macro turns declarations, as they were released, into code that depends on them.

/// Defines each function with its released signature, as a call of the present one. The argument
/// `this` stands for `self`.
macro_rules! functions {
    ($($owner:ident {
        $(fn $name:ident $(<$($generic:tt),*>)? ($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*
    })*) => {$($(
        const _: () = {
            fn $name $(<$($generic),*>)? ($($argument: $type),*) $(-> $result)? {
                $owner::$name($($argument),*)
            }
        };
    )*)*};
}

/// Implements a trait with only its required methods and then with all of them, and calls each
/// through a trait object.
macro_rules! open_trait {
    ($trait:ident required { $($required:tt)* } provided { $($provided:tt)* }) => {
        open_trait!($trait with $($required)*);
        open_trait!($trait with $($required)* $($provided)*);
    };
    ($trait:ident with $(fn $name:ident(&self $(, $argument:ident: $type:ty)*) $(-> $result:ty)?;)*) => {
        const _: () = {
            struct Outsider;

            impl $trait for Outsider {$(
                fn $name(&self $(, $argument: $type)*) $(-> $result)? {
                    (self as &dyn $trait).$name($($argument),*)
                }
            )*}
        };
    };
}

/// Requires the bounds of each of the types.
macro_rules! implements {
    ([$($type:ty),* $(,)?]: $($bounds:tt)*) => {
        const _: () = {
            const fn check<T: ?Sized + $($bounds)*>() {}
            $(check::<$type>();)*
        };
    };
}

/// Moves each public field out of its struct.
macro_rules! fields {
    ($($owner:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        const _: fn($owner) = |value| {
            $(let _field: $type = value.$field;)*
        };
    )*};
}
