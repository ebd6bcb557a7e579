//! Dimension scales: datasets that give the coordinates along other datasets' axes.
//!
//! They are a convention of attributes. Each end of an attachment refers to the other.

mod lists;
mod text;

use bstr::BString;
use pentad_array::{Memory, Rules};
use pentad_format::datatype::{Charset, Padding};
use pentad_format::reference::Reference;
use pentad_format::{Dataspace, Datatype};

use self::lists::{DIMENSION_LIST, ScaleLists, Users};
use crate::elements::Elements;
use crate::{Attribute, AttributeSpec, Dataset, DatasetAccess, Error, Object, Result};

const CLASS: &[u8] = b"CLASS";
const NAME: &[u8] = b"NAME";
const LABELS: &[u8] = b"DIMENSION_LABELS";
const SCALE: &[u8] = b"DIMENSION_SCALE";

/// The classes of other conventions, whose datasets take no scales.
const RESERVED: [&[u8]; 3] = [b"IMAGE", b"PALETTE", b"TABLE"];

impl Dataset {
    /// Marks it as a scale, and gives it `name` if there is one.
    pub fn make_scale(&self, name: Option<&[u8]>) -> Result<()> {
        self.edit_scales(|| self.mark_as_scale(name))
    }

    /// Whether it is marked as a scale.
    pub fn is_scale(&self) -> Result<bool> {
        let expected = Datatype::string(SCALE.len() + 1, Padding::NullTerminated, Charset::Ascii);
        let class = find(self, CLASS)?.filter(|class| *class.datatype() == expected);
        Ok(class.map(|class| text::first(&class)).transpose()?.flatten().is_some_and(|class| class == SCALE))
    }

    /// The name that this scale was given, if any.
    pub fn scale_name(&self) -> Result<Option<BString>> {
        if !self.is_scale()? {
            return Err(self.blame(Error::invalid("it is not a dimension scale")));
        }
        find(self, NAME)?.map_or(Ok(None), |name| text::first(&name))
    }

    /// Makes `scale` a scale of `axis`, marking it as a scale if need be. A scalar has one axis for this purpose.
    pub fn attach_scale(&self, axis: usize, scale: &Dataset) -> Result<()> {
        self.edit_scales(|| {
            let (mut lists, mut users) = self.both_ends(axis, scale)?;
            let class = find(self, CLASS)?.map(|class| text::first(&class)).transpose()?.flatten();
            if class.is_some_and(|class| RESERVED.contains(&&class[..])) {
                return Err(Error::invalid("an image, a palette or a table cannot have dimension scales"));
            }
            scale.check_may_be_scale()?;
            // This list is the one that can outgrow its header, so it comes first.
            let user = lists::user(self, axis);
            if !users.all.contains(&user) {
                users.all.push(user);
                users.store(scale)?;
            }
            let reference = Reference::to_object(scale.address());
            if !lists.axes[axis].contains(&reference) {
                lists.axes[axis].push(reference);
                lists.store(self)?;
            }
            if scale.is_scale()? { Ok(()) } else { scale.mark_as_scale(None) }
        })
    }

    /// Undoes [`attach_scale`](Self::attach_scale). `scale` stays marked as a scale.
    pub fn detach_scale(&self, axis: usize, scale: &Dataset) -> Result<()> {
        self.edit_scales(|| {
            let (mut lists, mut users) = self.both_ends(axis, scale)?;
            let (reference, user) = (Reference::to_object(scale.address()), lists::user(self, axis));
            if lists.axes[axis].extract_if(.., |found| *found == reference).count() == 0 {
                return Err(Error::invalid(format!("that scale is not attached to axis {axis}")));
            }
            users.all.retain(|found| *found != user);
            users.store(scale).and_then(|()| lists.store(self))
        })
    }

    /// Whether `scale` is attached to `axis`, as both ends say.
    pub fn has_scale(&self, axis: usize, scale: &Dataset) -> Result<bool> {
        let (lists, users) = self.both_ends(axis, scale).map_err(|error| self.blame(error))?;
        Ok(lists.axes[axis].contains(&Reference::to_object(scale.address()))
            && users.all.contains(&lists::user(self, axis)))
    }

    /// How many scales `axis` has.
    pub fn scale_count(&self, axis: usize) -> Result<usize> {
        self.scale_references(axis).map(|references| references.len())
    }

    /// The scales of `axis`, in the order of their attachment.
    pub fn scales(&self, axis: usize) -> Result<Vec<Dataset>> {
        let open = |reference: &Reference| self.file().dereference(reference)?.into_dataset(&DatasetAccess::DEFAULT);
        self.scale_references(axis)?.iter().map(open).collect()
    }

    /// The label of `axis`, if it has one.
    pub fn axis_label(&self, axis: usize) -> Result<Option<BString>> {
        self.axis_count(axis).map_err(|error| self.blame(error))?;
        Ok(self.labels()?.into_iter().nth(axis).flatten())
    }

    /// Labels `axis`.
    pub fn set_axis_label(&self, axis: usize, label: &[u8]) -> Result<()> {
        self.edit_scales(|| {
            let mut labels = self.labels()?;
            labels.resize(self.axis_count(axis)?, None);
            labels[axis] = Some(label.into());
            text::store_list(self, LABELS, &labels)
        })
    }

    fn labels(&self) -> Result<Vec<Option<BString>>> {
        find(self, LABELS)?.map_or(Ok(Vec::new()), |labels| text::all(&labels))
    }

    /// Runs one change of scales, which no other and no commit will cut in two.
    fn edit_scales(&self, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let turn = self.file().view(|meta| Ok(meta.objects.scale_edits.clone()))?;
        let outcome = self.file().change(|| {
            let _turn = turn.lock();
            change()
        });
        outcome.map_err(|error| self.blame(error))
    }

    fn check_may_be_scale(&self) -> Result<()> {
        if self.has_attribute(DIMENSION_LIST)? {
            return Err(Error::invalid("a dataset that has dimension scales cannot be one"));
        }
        Ok(())
    }

    fn mark_as_scale(&self, name: Option<&[u8]>) -> Result<()> {
        self.check_may_be_scale()?;
        name.map_or(Ok(()), |name| text::store(self, NAME, name))?;
        text::store(self, CLASS, SCALE)
    }

    /// The number of axes, of which `axis` must be one.
    fn axis_count(&self, axis: usize) -> Result<usize> {
        let count = self.max_dims().len().max(1);
        if axis < count { Ok(count) } else { Err(Error::invalid(format!("it has no axis {axis}"))) }
    }

    /// A copy that left the scales behind has null references in their places.
    fn scale_references(&self, axis: usize) -> Result<Vec<Reference>> {
        let lists = self.axis_count(axis).and_then(|count| ScaleLists::of(self, count));
        let references = lists.map_err(|error| self.blame(error))?.axes.swap_remove(axis);
        Ok(references.into_iter().filter(|reference| reference.object.is_some()).collect())
    }

    fn both_ends(&self, axis: usize, scale: &Dataset) -> Result<(ScaleLists, Users)> {
        if self.file() != scale.file() || self.address() == scale.address() {
            return Err(Error::invalid("a dimension scale must be another dataset in the same file"));
        }
        if self.is_scale()? {
            return Err(Error::invalid("a dimension scale cannot have scales of its own"));
        }
        Ok((ScaleLists::of(self, self.axis_count(axis)?)?, Users::of(scale)?))
    }
}

fn find(object: &Object, name: &[u8]) -> Result<Option<Attribute>> {
    object.has_attribute(name)?.then(|| object.attribute(name)).transpose()
}

/// Gives the attribute `name` a type, a shape and a value. If that fails, the old one stays.
fn put(object: &Object, name: &[u8], stored: &Datatype, shape: Dataspace, value: Memory) -> Result<()> {
    let spec = AttributeSpec::new(stored.clone(), shape);
    let Some(old) = find(object, name)? else { return object.create_attribute(name, &spec, Some(value)).map(drop) };
    if (old.datatype(), old.dataspace()) == (&stored.placed(object.file().placement()), &spec.dataspace) {
        return old.write(value);
    }
    // These rules copy the original references as they are, which is much quicker for a long list.
    let (old_spec, mut kept) = (old.spec()?, Elements::new(old.datatype()));
    kept.fetch_within(usize::MAX, old.dataspace().element_count(), |room| old.read(room.with_rules(Rules::Libhdf5)))?;
    let restore = |old: Memory| object.create_attribute(name, &old_spec, Some(old.with_rules(Rules::Libhdf5)));
    object.delete_attribute(name)?;
    match object.create_attribute(name, &spec, Some(value)) {
        Ok(_) => Ok(()),
        Err(error) => kept.with_memory(restore).and(Err(error)),
    }
}
