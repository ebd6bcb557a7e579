//! The examples in the README and in `docs`.

use std::path::Path;

/// A fenced block.
pub struct Example {
    /// Its page, without the folder and the ending.
    pub page: String,
    /// The number of the line that opens it.
    pub line: usize,
    /// What follows the opening fence, such as `sh` or `rust,ignore`.
    pub language: String,
    /// What is between the fences.
    pub text: String,
}

/// All of them, each page's in order.
pub fn examples(workspace: &Path) -> Vec<Example> {
    let pages = workspace.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let mut examples = Vec::new();
    for path in pages.chain([workspace.join("README.md")]) {
        let (page, text) = (path.file_stem().unwrap().to_string_lossy(), std::fs::read_to_string(&path).unwrap());
        let mut lines = text.lines().zip(1..);
        while let Some((language, line)) = lines.find_map(|(text, line)| Some((text.trim().strip_prefix("```")?, line)))
        {
            let inside = lines.by_ref().take_while(|(text, _)| text.trim() != "```");
            let text = inside.flat_map(|(text, _)| [text, "\n"]).collect();
            examples.push(Example { page: page.to_string(), line, language: language.into(), text });
        }
    }
    examples
}
