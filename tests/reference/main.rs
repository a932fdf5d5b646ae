//! Tests of `cltest::reference`, through its public interface alone. They need no driver.

mod causes;
mod data;
mod fast;
mod formats;
mod images;
mod manual;
mod properties;
mod reads;
mod sampling;
mod strategies;
mod support;
mod writes;
