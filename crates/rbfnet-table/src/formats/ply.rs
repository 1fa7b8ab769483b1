//! The vertices of a PLY file, copied into a table of text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read};

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Property, PropertyType};

use super::MAX_RECORD_BYTES;
use crate::origin::Origin;
use crate::{Result, TableError, Writer};

/// That of the `origin`, if it is a PLY file.
pub(crate) fn as_text(origin: &Origin) -> Result<Option<Origin>> {
    let is_file = !matches!(origin, Origin::Folder { .. });
    let head = if is_file { origin.read(super::head_of)? } else { Vec::new() };
    let format = head.strip_prefix(b"ply").map(<[u8]>::trim_ascii_start).unwrap_or_default();
    if !(format.starts_with(b"format ") || format.starts_with(b"comment ")) {
        return Ok(None);
    }
    let mut copy = tempfile::tempfile()?;
    origin.read(|file| copy_vertices(file, &mut copy))?;
    Ok(Some(Origin::Copy(copy.into())))
}

fn damaged(cause: impl std::fmt::Display) -> TableError {
    TableError::File(format!("it is not a readable PLY file: {cause}"))
}

fn copy_vertices(file: File, copy: &mut File) -> Result<()> {
    let (parser, mut reader) = (Parser::<DefaultElement>::new(), Reader::new(BufReader::new(file)));
    let header = parser.read_header(&mut reader).map_err(damaged)?;
    let mut input = reader.into_inner();
    let mut read = |element: &ElementDef| {
        let record = &mut input.by_ref().take(MAX_RECORD_BYTES as u64);
        match header.encoding {
            Encoding::Ascii => parser.read_ascii_element(line_of(record)?.trim(), element),
            Encoding::BinaryBigEndian => parser.read_big_endian_element(record, element),
            Encoding::BinaryLittleEndian => parser.read_little_endian_element(record, element),
        }
        .map_err(|cause| damaged(format_args!("a {} is cut short or wrong: {cause}", element.name)))
    };
    for element in header.elements.values().filter(|it| !it.properties.is_empty()) {
        if element.name != "vertex" {
            (0..element.count).try_for_each(|_| read(element).map(drop))?;
            continue;
        }
        let mut writer = Writer::new(BufWriter::new(copy), b',', false);
        let scalars = element
            .properties
            .values()
            .filter(|it| matches!(it.data_type, PropertyType::Scalar(_)));
        scalars.into_iter().try_for_each(|property| writer.text(&property.name))?;
        writer.end_row()?;
        for _ in 0..element.count {
            read(element)?.values().filter_map(number).try_for_each(|it| writer.number(it))?;
            writer.end_row()?;
        }
        return Ok(writer.finish()?);
    }
    Err(damaged("it has no vertices"))
}

fn line_of(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    input.read_line(&mut line).map(|_| line)
}

fn number(property: &Property) -> Option<f64> {
    Some(match *property {
        Property::Char(it) => it.into(),
        Property::UChar(it) => it.into(),
        Property::Short(it) => it.into(),
        Property::UShort(it) => it.into(),
        Property::Int(it) => it.into(),
        Property::UInt(it) => it.into(),
        Property::Float(it) => it.into(),
        Property::Double(it) => it,
        _ => return None,
    })
}
