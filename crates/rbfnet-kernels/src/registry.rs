//! Kernels by name.

use std::sync::Arc;

use rbfnet_core::{Catalog, Error, Result};

use crate::builtin::*;
use crate::formula::PREFIX;
use crate::{Formula, Kernel, Parameters};

type Factory = dyn Fn(&Parameters) -> Result<Arc<dyn Kernel>> + Send + Sync;

/// The kernels that a model file or a command line can name.
#[doc(hidden)]
#[derive(Debug, Clone)]
pub struct KernelRegistry(pub Catalog<Arc<Factory>>);

impl KernelRegistry {
    /// Adds a kernel, or replaces the one of that name. `usage` is its name, and after a colon any
    /// parameters.
    pub fn add<K: Kernel + 'static>(
        &mut self,
        usage: &str,
        summary: &str,
        make: impl Fn(&Parameters) -> Result<K> + Send + Sync + 'static,
    ) {
        self.0.add(usage, summary, Arc::new(move |given| Ok(Arc::new(make(given)?))));
    }

    /// Makes the kernel `name`, refusing parameters that it does not have.
    pub fn make(&self, name: &str, given: &Parameters) -> Result<Arc<dyn Kernel>> {
        let kernel = match name.starts_with(PREFIX) {
            true => Arc::new(name.parse::<Formula>()?),
            false => self.0.get(name)?(given)?,
        };
        let known = kernel.parameters();
        match given.iter().find(|(key, _)| known.get(key).is_none()) {
            Some((key, _)) => {
                Err(Error::invalid("kernel", format!("{name} has no parameter {key:?}")))
            }
            None => Ok(kernel),
        }
    }

    /// Makes a kernel from `NAME`, `NAME:key=value,...` or `formula:EXPR`.
    pub fn parse(&self, text: &str) -> Result<Arc<dyn Kernel>> {
        match text.split_once(':').filter(|_| !text.starts_with(PREFIX)) {
            Some((name, parameters)) => self.make(name, &Parameters::parse(parameters)?),
            None => self.make(text, &Parameters::default()),
        }
    }
}

impl Default for KernelRegistry {
    fn default() -> Self {
        let mut kernels = Self(Catalog::new("kernel"));
        kernels.add("gaussian", "exp(-s^2)", |_| Ok(Gaussian));
        kernels.add("linear", "-s", |_| Ok(Linear));
        kernels.add("thin-plate", "s^2 ln s", |_| Ok(ThinPlate));
        kernels.add("logistic:theta=T", "1 / (1 + exp(s - theta)); theta is 0 unless given", |p| {
            Logistic::new(p.get("theta").unwrap_or(0.0))
        });
        kernels.add("cubic", "s^3", |_| Ok(Cubic));
        kernels.add("quintic", "-s^5", |_| Ok(Quintic));
        kernels.add("multiquadric", "-sqrt(1 + s^2)", |_| Ok(Multiquadric));
        kernels.add("inverse-multiquadric", "1 / sqrt(1 + s^2)", |_| Ok(InverseMultiquadric));
        kernels.add("inverse-quadratic", "1 / (1 + s^2)", |_| Ok(InverseQuadratic));
        kernels.add("matern12", "exp(-s)", |_| Ok(Matern12));
        kernels.add("matern32", "(1 + t) exp(-t), t = sqrt(3) s", |_| Ok(Matern32));
        kernels.add("matern52", "(1 + t + t^2 / 3) exp(-t), t = sqrt(5) s", |_| Ok(Matern52));
        kernels.add("wendland", "Wendland's C2 function, zero from s = 1 on", Wendland::restore);
        kernels.add("formula:EXPR", "your own in s, as in 'formula:1/(1+s^2);positive'", |_| {
            Err::<Formula, _>(Error::invalid("formula", "write it after a colon: formula:exp(-s)"))
        });
        kernels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_keeps_the_contract_under_its_own_name() {
        let registry = KernelRegistry::default();
        for name in registry.0.names().into_iter().filter(|name| name != "formula") {
            let kernel = registry.parse(&name).unwrap();
            assert_eq!(kernel.name(), name);
            crate::conformance::kernel(&*kernel).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    }

    #[test]
    fn profiles_match_their_formulas() {
        // At s = 0.75, from the formulas in docs/kernels.md, in 30-digit arithmetic (mpmath).
        let expected = [
            ("gaussian", 0.569782824730923),
            ("linear", -0.75),
            ("thin-plate", -0.16182116575412678),
            ("logistic", 0.320821300824607),
            ("logistic:theta=2", 0.7772998611746912),
            ("cubic", 0.421875),
            ("quintic", -0.2373046875),
            ("multiquadric", -1.25),
            ("inverse-multiquadric", 0.8),
            ("inverse-quadratic", 0.64),
            ("matern12", 0.4723665527410147),
            ("matern32", 0.6271639525935853),
            ("matern52", 0.6756478000186598),
            ("wendland:dimension=1", 0.05078125),
            ("wendland:dimension=3", 0.015625),
            ("wendland:dimension=4", 0.004638671875),
        ];
        for (name, value) in expected {
            let kernel = KernelRegistry::default().parse(name).unwrap();
            assert!((kernel.value(0.75) - value).abs() < 1e-15, "{name}");
        }
    }

    #[test]
    fn bad_names_and_parameters_are_named() {
        let message = |text| KernelRegistry::default().parse(text).unwrap_err().to_string();
        assert!(message("gauss").contains("no kernel \"gauss\"; the choices are gaussian, linear"));
        assert!(message("gaussian:theta=1").contains("gaussian has no parameter \"theta\""));
        assert!(message("logistic:theta=nan").contains("key=number"));
        assert!(message("logistic:theta=1,theta=2").contains("repeats"));
        assert!(message("wendland:dimension=0.5").contains("whole number"));
    }
}
