//! Picks one of a stream of weighted items (Wyman 2021, "Weighted Reservoir Sampling", Ray Tracing Gems II).

/// Holds one of the items offered so far, each with a probability in proportion to its weight.
///
/// ```
/// use lampion_kernel::reservoir::Reservoir;
///
/// let mut reservoir = Reservoir::EMPTY;
/// reservoir.offer(7, 3.0, 0.9);
/// reservoir.offer(8, 0.0, 0.0);
/// reservoir.offer(9, 1.0, 0.5);
/// assert_eq!((reservoir.chosen(), reservoir.probability()), (Some(7), 0.75));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reservoir {
    item: u32,
    weight: f32,
    total_weight: f32,
}

impl Reservoir {
    /// A reservoir that has been offered nothing.
    pub const EMPTY: Self = Self { item: 0, weight: 0.0, total_weight: 0.0 };

    /// Considers `item`. Its `weight` is finite and not negative, and `ticket` is uniform in `0..1` and used once.
    #[inline]
    pub fn offer(&mut self, item: u32, weight: f32, ticket: f32) {
        self.total_weight += weight;
        if ticket * self.total_weight < weight {
            self.item = item;
            self.weight = weight;
        }
    }

    /// The item held, or `None` if no weight was positive.
    #[inline]
    pub fn chosen(self) -> Option<u32> {
        if self.weight > 0.0 { Some(self.item) } else { None }
    }

    /// The weight with which that item was offered.
    #[inline]
    pub fn chosen_weight(self) -> f32 {
        self.weight
    }

    /// The chance that the offer held was the one to be kept: its share of the total weight. There must be one.
    #[inline]
    pub fn probability(self) -> f32 {
        self.weight / self.total_weight
    }
}
