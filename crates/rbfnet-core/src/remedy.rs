//! Advice that names options, which the command and Python each spell their own way.

/// One piece of advice in both spellings. [`remedy!`](crate::remedy) makes one.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Remedy {
    pub command: &'static str,
    pub python: &'static str,
}

/// Joins words and options into a [`Remedy`]. An option is `[name]`, `[name = true]` or
/// `[name = "value"]`.
#[doc(hidden)]
#[macro_export]
macro_rules! remedy {
    (@command [$name:ident $(= true)?]) => { concat!("--", stringify!($name)) };
    (@command [$name:ident = $value:literal]) => { concat!("--", stringify!($name), " ", $value) };
    (@python [$name:ident]) => { stringify!($name) };
    (@python [$name:ident = true]) => { concat!(stringify!($name), "=True") };
    (@python [$name:ident = $value:literal]) => { concat!(stringify!($name), "='", $value, "'") };
    (@$spelling:ident $words:literal) => { $words };
    ($($part:tt)*) => {
        $crate::Remedy {
            command: concat!($($crate::remedy!(@command $part)),*),
            python: concat!($($crate::remedy!(@python $part)),*),
        }
    };
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_front_end_spells_options_its_own_way() {
        let remedy = remedy!("use " [solver = "qr"] ", " [refine = true] " or more " [memory]);
        assert_eq!(remedy.command, "use --solver qr, --refine or more --memory");
        assert_eq!(remedy.python, "use solver='qr', refine=True or more memory");
    }
}
