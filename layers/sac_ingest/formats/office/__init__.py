"""Word, PowerPoint, OpenDocument, RTF and EPUB. Spreadsheets are records, and are read there."""
