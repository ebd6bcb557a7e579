//! Dimension scales, which netCDF calls coordinate variables.

use super::Dataset;
use crate::Result;

impl Dataset {
    /// Makes `scale`, another dataset in the same file, give the coordinates along `axis`.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let file = pentad::File::create(folder.path().join("wind.h5"))?;
    /// let speed = file.new_dataset::<f32>().shape((24, 3)).create("speed")?;
    /// let height = file.new_dataset_builder().with_data(&[2.0, 10.0, 100.0]).create("height")?;
    /// height.make_scale("height above ground")?;
    /// speed.attach_scale(1, &height)?;
    /// speed.set_axis_label(1, "z")?;
    ///
    /// assert_eq!(speed.scales(1)?[0].read_raw::<f64>()?, [2.0, 10.0, 100.0]);
    /// assert_eq!(speed.axis_label(1)?.as_deref(), Some("z"));
    /// # Ok::<(), pentad::Error>(())
    /// ```
    pub fn attach_scale(&self, axis: usize, scale: &Self) -> Result<()> {
        self.inner.attach_scale(axis, &scale.inner)
    }

    /// Undoes [`attach_scale`](Self::attach_scale). Do so before deleting either dataset.
    pub fn detach_scale(&self, axis: usize, scale: &Self) -> Result<()> {
        self.inner.detach_scale(axis, &scale.inner)
    }

    /// Whether `scale` is attached to `axis`.
    pub fn has_scale(&self, axis: usize, scale: &Self) -> Result<bool> {
        self.inner.has_scale(axis, &scale.inner)
    }

    /// The scales of `axis`, in the order of their attachment.
    pub fn scales(&self, axis: usize) -> Result<Vec<Self>> {
        Ok(self.inner.scales(axis)?.into_iter().map(Self::new).collect())
    }

    /// Marks it as a scale, with a name for people to read. Attaching it marks it too, without a name.
    pub fn make_scale(&self, name: &str) -> Result<()> {
        self.inner.make_scale(Some(name.as_bytes()))
    }

    /// Whether it is marked as a scale.
    pub fn is_scale(&self) -> Result<bool> {
        self.inner.is_scale()
    }

    /// The name that this scale was given, if any.
    pub fn scale_name(&self) -> Result<Option<String>> {
        Ok(self.inner.scale_name()?.map(|name| name.to_string()))
    }

    /// The label of `axis`, if it has one.
    pub fn axis_label(&self, axis: usize) -> Result<Option<String>> {
        Ok(self.inner.axis_label(axis)?.map(|label| label.to_string()))
    }

    /// Labels `axis`.
    pub fn set_axis_label(&self, axis: usize, label: &str) -> Result<()> {
        self.inner.set_axis_label(axis, label.as_bytes())
    }
}
