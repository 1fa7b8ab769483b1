//! Options that are one of a few words.

/// Declares a non-exhaustive enum whose variants read from and print as the given words. The first
/// is the default.
#[doc(hidden)]
#[macro_export]
macro_rules! named_options {
    ($(#[$doc:meta])* $name:ident, $what:literal {
        $(#[$first_doc:meta])* $first:ident = $first_word:literal,
        $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[$first_doc])*
            #[default]
            $first,
            $($(#[$variant_doc])* $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(match self { Self::$first => $first_word, $(Self::$variant => $word,)* })
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                match word {
                    $first_word => Ok(Self::$first),
                    $($word => Ok(Self::$variant),)*
                    _ => Err($crate::Error::Unknown {
                        what: $what,
                        name: word.into(),
                        known: vec![$first_word.into(), $($word.into()),*],
                    }),
                }
            }
        }
    };
}
