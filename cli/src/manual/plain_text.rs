//! Turns the manual's Markdown into text for a terminal.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// `file` is the page that the Markdown is from, which a link to one of its own headings leaves
/// out.
pub fn from_markdown(markdown: &str, file: &str) -> String {
    let mut writer = Writer {
        file,
        ..Writer::default()
    };
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        writer.write(event);
    }
    writer.text.trim_end().to_owned()
}

/// The text so far, and the elements that are open.
#[derive(Default)]
struct Writer<'a> {
    file: &'a str,
    text: String,
    /// Where the open link leads.
    link: String,
    is_in_code: bool,
    is_in_item: bool,
    /// Where the open table cell starts in `text`.
    cell_start: usize,
    cells: Vec<String>,
    column_names: Vec<String>,
}

impl Writer<'_> {
    fn write(&mut self, event: Event<'_>) {
        match event {
            Event::Text(code) if self.is_in_code => {
                for line in code.lines() {
                    self.text += &format!("    {line}\n");
                }
            }
            Event::Text(words) | Event::Code(words) => self.text += &words,
            Event::SoftBreak | Event::HardBreak => {
                self.text += if self.is_in_item { "\n  " } else { "\n" }
            }
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::CodeBlock(_) => self.is_in_code = true,
            Tag::Item => {
                self.is_in_item = true;
                self.text += "- ";
            }
            Tag::Link { dest_url, .. } if dest_url.starts_with('#') => {
                self.link = format!("docs/{}{dest_url}", self.file)
            }
            Tag::Link { dest_url, .. } if dest_url.contains("://") => {
                self.link = dest_url.to_string()
            }
            Tag::Link { dest_url, .. } => {
                self.link = dest_url
                    .strip_prefix("../")
                    .map_or_else(|| format!("docs/{dest_url}"), str::to_owned);
            }
            Tag::TableCell => self.cell_start = self.text.len(),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) => self.text += "\n\n",
            TagEnd::CodeBlock => {
                self.is_in_code = false;
                self.text += "\n";
            }
            TagEnd::Item => {
                self.is_in_item = false;
                self.text += "\n";
            }
            TagEnd::List(_) | TagEnd::Table => self.text += "\n",
            TagEnd::Link => self.text += &format!(" ({})", self.link),
            TagEnd::TableCell => self.cells.push(self.text.split_off(self.cell_start)),
            TagEnd::TableHead => self.column_names = std::mem::take(&mut self.cells),
            TagEnd::TableRow => self.write_row(),
            _ => {}
        }
    }

    /// A table is too wide for a terminal, so each row becomes an item, with its further cells
    /// below the first.
    fn write_row(&mut self) {
        for (column, cell) in std::mem::take(&mut self.cells).into_iter().enumerate() {
            match self.column_names.get(column) {
                _ if cell.is_empty() => {}
                Some(name) if column > 0 && !name.is_empty() => {
                    self.text += &format!("  {name}: {cell}\n")
                }
                _ if column > 0 => self.text += &format!("  {cell}\n"),
                _ => self.text += &format!("- {cell}\n"),
            }
        }
    }
}
