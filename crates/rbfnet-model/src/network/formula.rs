//! The parts of a network's formula, as users read them.

use rbfnet_core::{Data, Distance, Error, Matrix, Result};
use rbfnet_design::BasisKind;
use rbfnet_kernels::Kernel;
use rbfnet_tune::Link;

use super::component::Component;
use crate::Network;

/// The polynomial `p` of a network. Term `t` adds its row of `coefficients` times the product, over
/// its coordinates `j`, of `((x[j] - offset[j]) * factor[j])^powers[t][j]`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Polynomial {
    /// What is taken off each column.
    pub offset: Vec<f64>,
    /// What each column is then multiplied by.
    pub factor: Vec<f64>,
    /// For each term, the power of each column.
    pub powers: Vec<Vec<usize>>,
    /// A row for each term, and a column for each output.
    pub coefficients: Matrix,
}

impl Component {
    /// The kernel `phi`.
    pub fn kernel(&self) -> &dyn Kernel {
        &*self.basis.kernel
    }

    /// Whether it is stored as one kernel for each center, or as a series with the same sum.
    pub fn basis(&self) -> BasisKind {
        self.basis.kind()
    }

    /// How differences add up to a distance.
    pub fn distance(&self) -> Distance {
        self.basis.distance()
    }

    /// The centers `c`, a row each, in this component's [coordinates](Network::coordinates).
    pub fn centers(&self) -> &Matrix {
        self.basis.centers()
    }

    /// The epsilon of each center.
    pub fn epsilon(&self) -> &[f64] {
        self.basis.epsilon()
    }

    /// What differences in each coordinate are multiplied by.
    pub fn scale(&self) -> &[f64] {
        &self.basis.scaling().factor
    }

    /// With a full metric, the matrix that then multiplies the scaled differences.
    pub fn mixing(&self) -> Option<&Matrix> {
        self.basis.scaling().mixing.as_ref()
    }

    /// The weights `w`: a row for each center, a column for each output. They include the component's
    /// share in a blend. In the stable [`basis`](Self::basis), the rows are for the terms of its series. After
    /// a fit to gradients, rows for the derivatives of the centers' functions may follow.
    pub fn weights(&self) -> Matrix {
        self.coefficients
            .block(0..self.coefficients.rows(), 0..self.basis.functions())
            .t()
            .to_matrix()
    }

    /// The tail `p`. It has no terms if there is no tail.
    pub fn tail(&self) -> Polynomial {
        let tail = &self.basis.tail;
        let terms = self.basis.functions()..self.basis.columns();
        Polynomial {
            offset: tail.scaling.offset.clone(),
            factor: tail.scaling.factor.clone(),
            powers: tail.powers(),
            coefficients: self
                .coefficients
                .block(0..self.coefficients.rows(), terms)
                .t()
                .to_matrix(),
        }
    }
}

impl Network {
    /// The sums of basis functions whose outputs are added, the largest share first. A plain network has one.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// The `rows` in the coordinates of one of the [`components`](Self::components): after its warps, and
    /// on its circles and its sphere.
    pub fn coordinates<'a>(&self, component: usize, rows: impl Into<Data<'a>>) -> Result<Matrix> {
        let reason = || format!("there is none at {component}, of {}", self.components.len());
        let own =
            self.components.get(component).ok_or_else(|| Error::invalid("component", reason()))?;
        Ok(own.embedding.apply(self.encode(rows)?.view()).into_matrix())
    }

    /// For each output, what turns the sum of the [`components`](Self::components) into it.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Whether the formula at the head of this type is the whole network: it has one component in the kernel
    /// basis with no functions for gradients, which measures Euclidean distances between columns that are only scaled, and no transform or bounds.
    pub fn is_plain(&self) -> bool {
        self.weighted().is_ok()
    }

    /// The one component of a network that is plain but for its basis.
    fn plain(&self) -> Result<&Component> {
        match &self.components[..] {
            [only] if only.is_plain() && self.links.iter().all(Link::is_identity) => Ok(only),
            _ => Err(Error::invalid(
                "request",
                "the network blends, warps, transforms or bounds, so no one set of centers and \
                 weights describes it; read its components, or fit it with a plain search",
            )),
        }
    }

    fn weighted(&self) -> Result<&Component> {
        let only = self.plain()?;
        let reason = match only.basis.series {
            _ if only.basis.is_of_kernels() => return Ok(only),
            Some(_) => {
                "the network is in the stable basis, since the weights of its Gaussians would cancel to \
                        no digits; read its components, or fit it in the kernel basis"
            }
            None => {
                "the network has functions for its gradients beside those of its centers; read its \
                     components, or name a number of centers"
            }
        };
        Err(Error::invalid("request", reason))
    }

    /// The kernel `phi` of a [plain](Self::is_plain) network.
    pub fn kernel(&self) -> Result<&dyn Kernel> {
        self.plain().map(Component::kernel)
    }

    /// The centers `c` of a [plain](Self::is_plain) network, a row each, in the data's own units.
    pub fn centers(&self) -> Result<&Matrix> {
        self.plain().map(Component::centers)
    }

    /// The epsilon of each center of a [plain](Self::is_plain) network.
    pub fn epsilon(&self) -> Result<&[f64]> {
        self.plain().map(Component::epsilon)
    }

    /// The diagonal of `S` in a [plain](Self::is_plain) network: what differences in each column are
    /// multiplied by.
    pub fn scale(&self) -> Result<&[f64]> {
        self.plain().map(Component::scale)
    }

    /// The weights `w` of a [plain](Self::is_plain) network: a row for each center, a column for each output.
    pub fn weights(&self) -> Result<Matrix> {
        self.weighted().map(Component::weights)
    }

    /// The [`weights`](Self::weights), then a row for each term of the tail.
    pub fn coefficients(&self) -> Result<Matrix> {
        self.weighted().map(|only| only.coefficients.transposed())
    }

    /// The tail `p` of a [plain](Self::is_plain) network. It has no terms if the network has no tail.
    pub fn tail(&self) -> Result<Polynomial> {
        self.weighted().map(Component::tail)
    }
}
