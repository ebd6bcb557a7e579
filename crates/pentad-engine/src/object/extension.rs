//! The two headers that a superblock leads to: the root group's, and its own extension.

use pentad_format::Encoder;
use pentad_format::header::{Message, MessageKind, flags};
use pentad_format::object::CacheImage;
use pentad_format::superblock::BTreeK;

use super::{ObjectSpec, SharedIndexSpec, header, links, shared};
use crate::meta::Meta;
use crate::space::Kind;
use crate::{Creation, Error, File, Result};

/// Gives a new file its root group, and the extension that `creation` needs.
pub(crate) fn build_root(meta: &mut Meta, creation: &Creation) -> Result<()> {
    meta.objects.allow_changes();
    if meta.superblock.version >= 2 && creation.btree_k != BTreeK::default() {
        set_file_message(meta, MessageKind::BTREE_K, flags::CONSTANT, &|out| creation.btree_k.encode(out))?;
    }
    shared::create_table(meta, &creation.shared_indexes)?;
    meta.superblock.root = links::create_group(meta, &creation.root)?;
    if meta.superblock.version < 2 {
        meta.superblock.root_table = links::symbol_table(meta, meta.superblock.root)?;
    }
    Ok(())
}

/// Takes in what the superblock extension says of objects and B-trees.
pub(crate) fn load_extension(meta: &mut Meta, is_writable: bool) -> Result<()> {
    if is_writable {
        meta.objects.allow_changes();
    }
    let Some(address) = meta.superblock.extension else { return Ok(()) };
    let extension = header::get(meta, address)?;
    if is_writable {
        header::check_writable(&extension)?;
    }
    if let Some(k) = header::decode(meta, &extension, MessageKind::BTREE_K, BTreeK::decode)? {
        meta.superblock.btree_k = k;
    }
    if let Some(Some((image, size))) =
        header::decode(meta, &extension, MessageKind::CACHE_IMAGE, CacheImage::decode_message)?
    {
        let bytes = meta.source().read_vec("metadata cache image", image, size)?;
        let blocks = CacheImage::decode(bytes, meta.widths).map_err(|error| Error::from(error).at(image))?;
        meta.objects.cache_image = Some((image, size));
        if is_writable {
            for (address, bytes) in blocks.blocks() {
                meta.source().check("metadata cache image", address, bytes.len() as u64)?;
                meta.storage.write(address, bytes)?;
            }
        } else {
            meta.storage.cache_image.get_or_init(|| blocks);
        }
    }
    extension.find(MessageKind::SHARED_TABLE).map_or(Ok(()), |message| shared::load_table(meta, message.data))
}

/// Gives up the cache image of a file that is open for writing, whose blocks have gone to their own addresses.
/// It would hide every change.
pub(crate) fn drop_cache_image(meta: &mut Meta) -> Result<()> {
    let image = meta.objects.cache_image.take_if(|_| meta.objects.is_writable);
    let Some(((image, size), extension)) = image.zip(meta.superblock.extension) else { return Ok(()) };
    header::remove(meta, extension, MessageKind::CACHE_IMAGE)?;
    meta.free(Kind::Superblock, image, size)
}

/// Sets a message of the superblock extension, making the extension if there is none.
pub(crate) fn set_file_message(
    meta: &mut Meta,
    kind: MessageKind,
    flags: u8,
    encode: &dyn Fn(&mut Encoder),
) -> Result<()> {
    let mut data = Vec::new();
    encode(&mut Encoder::new(&mut data, meta.widths));
    let message = Message::new(kind, flags | flags::NEVER_SHARE, &data);
    if let Some(address) = meta.superblock.extension {
        return header::set(meta, address, &message);
    }
    if meta.superblock.version < 2 {
        return Err(Error::invalid("a superblock older than version 2 cannot have an extension"));
    }
    meta.superblock.extension = Some(header::create(meta, &ObjectSpec::bare(), &[message], 0)?);
    Ok(())
}

impl File {
    /// Which messages the file shares among its objects.
    pub fn shared_indexes(&self) -> Result<Vec<SharedIndexSpec>> {
        self.view(shared::specs)
    }
}
