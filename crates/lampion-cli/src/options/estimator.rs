//! The choice of estimator.

use lampion::LightSampling;

use crate::values;

#[derive(clap::Args)]
pub struct EstimatorOptions {
    /// The estimator; all converge to the same result
    #[arg(long, value_name = "MODE", default_value = LightSampling::default().name())]
    #[arg(value_parser = values::one_of(&LightSampling::ALL, LightSampling::name))]
    pub light_sampling: LightSampling,
}
