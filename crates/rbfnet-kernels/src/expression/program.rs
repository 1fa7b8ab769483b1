//! A formula as a list of steps on one running value, and the interpreter.

use super::arithmetic::Arithmetic;
use super::tree::{Binary, Leaf, Tree, Unary};

/// The most values that wait at once. The larger operand is computed first, so that `n` waiting
/// values take a formula of `2^n` operands (Sethi and Ullman, 1970), more than its length allows,
/// even with series in it.
const STACK: usize = 16;

#[derive(Debug)]
pub(super) struct Program {
    first: Leaf,
    steps: Vec<Step>,
    /// Whether it reads `s` itself, and not only `s²`.
    pub uses_distance: bool,
}

#[derive(Debug, Clone, Copy)]
enum Step {
    /// Sets the running value aside, and starts anew from a leaf.
    Push(Leaf),
    Unary(Unary),
    /// Combines the running value with a leaf, or else with the value last set aside.
    Binary {
        join: Join,
        other: Option<Leaf>,
        other_is_left: bool,
    },
}

#[derive(Debug, Clone, Copy)]
enum Join {
    Binary(Binary),
    /// As [`Tree::Near`].
    Near(f64),
}

impl Program {
    pub fn compile(tree: &Tree) -> Self {
        match tree {
            &Tree::Leaf(first) => {
                Self { first, steps: Vec::new(), uses_distance: first == Leaf::Distance }
            }
            Tree::Unary(unary, argument) => {
                let mut program = Self::compile(argument);
                program.steps.push(Step::Unary(*unary));
                program
            }
            Tree::Binary(binary, left, right) => {
                Self::joined(Join::Binary(*binary), Self::compile(left), Self::compile(right))
            }
            Tree::Near(end, near, far) => {
                Self::joined(Join::Near(*end), Self::compile(near), Self::compile(far))
            }
        }
    }

    fn joined(join: Join, left: Self, right: Self) -> Self {
        let left_is_first = left.steps.len() >= right.steps.len();
        let (mut program, second) = if left_is_first { (left, right) } else { (right, left) };
        program.uses_distance |= second.uses_distance;
        if second.steps.is_empty() {
            let other = Some(second.first);
            program.steps.push(Step::Binary { join, other, other_is_left: !left_is_first });
        } else {
            program.steps.push(Step::Push(second.first));
            program.steps.extend(second.steps);
            program.steps.push(Step::Binary { join, other: None, other_is_left: left_is_first });
        }
        program
    }

    #[inline(always)]
    pub fn run<T: Arithmetic>(&self, distance: T, square: T) -> T {
        self.run_on(&mut Self::stack(square), distance, square)
    }

    /// Room for the values that wait.
    #[inline(always)]
    pub fn stack<T: Copy>(filler: T) -> [T; STACK] {
        [filler; STACK]
    }

    #[inline(always)]
    pub fn run_on<T: Arithmetic>(&self, stack: &mut [T; STACK], distance: T, square: T) -> T {
        let mut waiting = 0;
        let mut value = read(self.first, distance, square);
        for &step in &self.steps {
            value = match step {
                Step::Push(leaf) => {
                    stack[waiting] = value;
                    waiting += 1;
                    read(leaf, distance, square)
                }
                Step::Unary(unary) => unary.on(value),
                Step::Binary { join, other, other_is_left } => {
                    let other = match other {
                        Some(leaf) => read(leaf, distance, square),
                        None => {
                            waiting -= 1;
                            stack[waiting]
                        }
                    };
                    match (join, other_is_left) {
                        (Join::Binary(binary), true) => binary.on(other, value),
                        (Join::Binary(binary), false) => binary.on(value, other),
                        (Join::Near(end), true) => {
                            square.if_less(square.constant(end.into()), other, value)
                        }
                        (Join::Near(end), false) => {
                            square.if_less(square.constant(end.into()), value, other)
                        }
                    }
                }
            };
        }
        value
    }
}

#[inline(always)]
fn read<T: Arithmetic>(leaf: Leaf, distance: T, square: T) -> T {
    match leaf {
        Leaf::Number(number) => square.constant(number),
        Leaf::Distance => distance,
        Leaf::Square => square,
    }
}
