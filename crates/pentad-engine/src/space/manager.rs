//! The two blocks of a stored free-space manager, whether a fractal heap's or the file's.

use pentad_format::Address;
use pentad_format::free_space::{Client, Manager, Section};

use crate::meta::Meta;
use crate::{Kind, Result};

/// A manager's header, and where it is.
#[derive(Clone, Copy)]
pub(crate) struct StoredManager {
    pub address: Address,
    pub header: Manager,
}

impl StoredManager {
    pub fn open(meta: &mut Meta, address: Address, client: Client) -> Result<Self> {
        let size = Manager::size(meta.widths);
        let header = Manager::decode(&mut meta.source().read("free-space manager", address, size)?, client);
        Ok(Self { address, header: header.map_err(|error| crate::Error::from(error).at(address))? })
    }

    pub fn sections(&self, meta: &mut Meta) -> Result<Vec<Section>> {
        let Some(list) = self.header.list.filter(|_| !self.header.is_empty()) else { return Ok(Vec::new()) };
        let mut source = meta.source();
        let mut input = source.read("free-space section list", list, self.header.list_size)?;
        self.header.decode_list(&mut input, self.address).map_err(|error| crate::Error::from(error).at(list))
    }

    /// The space that the manager itself takes.
    pub fn extents(&self, meta: &Meta) -> impl Iterator<Item = (Kind, Address, u64)> + use<> {
        let list = self.header.list.map(|list| (Kind::LocalHeap, list, self.header.list_room));
        std::iter::once((Kind::Header, self.address, Manager::size(meta.widths))).chain(list)
    }

    pub fn destroy(&self, meta: &mut Meta) -> Result<()> {
        self.extents(meta).try_for_each(|(kind, address, len)| meta.free(kind, address, len))
    }

    /// Encodes the list of `sections`, padded to `size`. The header then describes it.
    pub fn encode_list(&mut self, meta: &Meta, sections: &mut [Section], size: u64) -> Vec<u8> {
        let mut list = Vec::new();
        self.header.encode_list(sections, self.address, size, &mut pentad_format::Encoder::new(&mut list, meta.widths));
        list
    }

    /// Writes the header, and `list` at `address`.
    pub fn write(&mut self, meta: &Meta, list: &[u8], address: Address) -> Result<()> {
        self.header.list = Some(address);
        let mut header = Vec::new();
        self.header.encode(&mut pentad_format::Encoder::new(&mut header, meta.widths));
        meta.storage.write(self.address, &header)?;
        meta.storage.write(address, list)
    }
}
