//! Crashed files of the first version of the journal, which every release must open.
