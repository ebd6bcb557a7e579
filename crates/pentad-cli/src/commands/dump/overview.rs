//! What is shown of a file as a whole: its superblock, and the list of its contents.

use anyhow::Result;
use pentad_engine::{File, Target};

use super::Dump;
use crate::console::{Name, Padded};
use crate::ddl::Printer;
use crate::legacy::STRATEGY_NAMES;
use crate::walk::{Found, kind_name, walk};

pub fn superblock(file: &File, out: &mut Printer) -> Result<()> {
    let (superblock, space) = (file.superblock(), file.file_space()?);
    out.block("SUPER_BLOCK {", |out| {
        out.line(("SUPERBLOCK_VERSION ", u32::from(superblock.version)));
        // The format has only one version of each.
        ["FREELIST", "SYMBOLTABLE", "OBJECTHEADER"].iter().for_each(|part| out.line((part, "_VERSION 0")));
        out.line(("OFFSET_SIZE ", superblock.widths.address));
        out.line(("LENGTH_SIZE ", superblock.widths.length));
        out.line(("BTREE_RANK ", superblock.btree_k.group_internal));
        out.line(("BTREE_LEAF ", superblock.btree_k.group_leaf));
        out.line(("ISTORE_K ", superblock.btree_k.chunk));
        out.line(("FILE_SPACE_STRATEGY H5F_FSPACE_STRATEGY_", STRATEGY_NAMES[space.strategy as usize]));
        out.line(("FREE_SPACE_PERSIST ", if space.persist { "TRUE" } else { "FALSE" }));
        out.line(("FREE_SPACE_SECTION_THRESHOLD ", space.threshold));
        out.line(("FILE_SPACE_PAGE_SIZE ", space.page_size));
        out.block("USER_BLOCK {", |out| {
            out.line(("USERBLOCK_SIZE ", file.user_block()));
            Ok(())
        })
    })
}

impl Dump<'_> {
    pub(super) fn contents(&mut self, has_attributes: bool, out: &mut Printer) -> Result<()> {
        let entry = |word: &'static str| ("\n ", Padded(word, 10), " ");
        out.raw("\nFILE_CONTENTS {");
        self.catalog.unnamed_types(self.file).iter().for_each(|address| out.raw((entry("datatype"), "/#", address)));
        walk(&self.file.root()?, b"/", self.plan.walk(), &mut |path, found| {
            match found {
                Found::Link(Target::Soft(target)) => out.raw((entry("link"), Name(path), " -> ", Name(target))),
                Found::Link(Target::External { file, path: target }) => {
                    out.raw((entry("ext link"), Name(path), " -> ", Name(file), " ", Name(target)));
                }
                Found::Link(_) => out.raw((entry("unknown type of UD link"), Name(path), " -> ???")),
                Found::Object(object, first) => {
                    out.raw((entry(kind_name(&object)), Name(path), first.map(|first| (" -> ", Name(first)))));
                    if has_attributes && first.is_none() {
                        let owner = Name(if path == b"/" { b"" } else { path });
                        for attribute in self.sorted_attributes(&object)? {
                            out.raw((entry("attribute"), &owner, "/", Name(attribute.name())));
                        }
                    }
                }
            }
            out.spill()
        })?;
        out.raw("\n }");
        Ok(())
    }
}
