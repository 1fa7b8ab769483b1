//! Rows for a fitted model, which are looked over for warnings while they are read.

use std::cell::RefCell;

use rbfnet::internal::InputCheck;
use rbfnet::{Batches, Dataset, Network, Warning};

use super::Roles;

pub struct Checked<'a> {
    roles: &'a Roles,
    check: RefCell<InputCheck<'a>>,
}

impl<'a> Checked<'a> {
    pub fn new(roles: &'a Roles, model: &'a Network) -> Self {
        Self { roles, check: RefCell::new(InputCheck::new(model)) }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        self.check.borrow().warnings()
    }
}

impl Batches for Checked<'_> {
    fn for_each_batch(
        &self,
        visit: &mut dyn FnMut(&Dataset) -> rbfnet::Result<()>,
    ) -> rbfnet::Result<()> {
        self.roles.for_each_batch(&mut |batch| {
            self.check.borrow_mut().add(batch.features)?;
            visit(batch)
        })
    }
}
