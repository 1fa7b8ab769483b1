//! GeoTIFF 1.1 (OGC 19-008r4), with GDAL's tags for no data and for the names of the bands.

use std::io::{self, Cursor};

use rbfnet_core::text::printable;
use tiff::TiffResult;
use tiff::encoder::TiffEncoder;
use tiff::tags::{
    CompressionMethod, PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag,
};

use super::Raster;

const GDAL_METADATA: Tag = Tag::Unknown(42112);
const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEODETIC_CRS: u16 = 2048;
const PROJECTED_CRS: u16 = 3072;
const PIXEL_IS_AREA: u16 = 1;

/// A coordinate reference system.
#[derive(Debug, Clone, Copy)]
pub struct Crs {
    pub epsg: u16,
    /// Whether it is one of longitudes and latitudes.
    pub is_geographic: bool,
}

impl Raster {
    /// The file, with 64-bit floats and no compression. It must stay under 4 GiB.
    pub fn geotiff(&self, crs: Option<Crs>) -> io::Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        self.encode(&mut file, crs).map_err(io::Error::other)?;
        Ok(file.into_inner())
    }

    fn encode(&self, file: &mut Cursor<Vec<u8>>, crs: Option<Crs>) -> TiffResult<()> {
        let (Self { east, north, .. }, bands) = (self, self.bands.len());
        let mut encoder = TiffEncoder::new(file)?;
        let mut image = encoder.image_directory()?;
        let starts = self.rows().map(|row| Ok(u32::try_from(image.write_data(row)?)?));
        let starts = starts.collect::<TiffResult<Vec<_>>>()?;
        image.write_tag(Tag::StripOffsets, &starts[..])?;
        image.write_tag(
            Tag::StripByteCounts,
            &vec![u32::try_from(8 * bands * east.count)?; north.count][..],
        )?;
        image.write_tag(Tag::RowsPerStrip, 1_u32)?;
        image.write_tag(Tag::ImageWidth, u32::try_from(east.count)?)?;
        image.write_tag(Tag::ImageLength, u32::try_from(north.count)?)?;
        image.write_tag(Tag::Compression, CompressionMethod::None)?;
        image.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero)?;
        image.write_tag(Tag::PlanarConfiguration, PlanarConfiguration::Chunky)?;
        image.write_tag(Tag::SamplesPerPixel, u16::try_from(bands)?)?;
        image.write_tag(Tag::BitsPerSample, &vec![64_u16; bands][..])?;
        image.write_tag(Tag::SampleFormat, &vec![SampleFormat::IEEEFP; bands][..])?;
        if bands > 1 {
            image.write_tag(Tag::ExtraSamples, &vec![0_u16; bands - 1][..])?;
        }

        let corner =
            [east.first - east.step / 2.0, north.first + (north.count as f64 - 0.5) * north.step];
        image.write_tag(Tag::ModelTiepointTag, [0.0, 0.0, 0.0, corner[0], corner[1], 0.0])?;
        image.write_tag(Tag::ModelPixelScaleTag, [east.step, north.step, 0.0])?;
        if let Some(Crs { epsg, is_geographic }) = crs {
            let (model, key) = if is_geographic { (2, GEODETIC_CRS) } else { (1, PROJECTED_CRS) };
            let keys = [(MODEL_TYPE, model), (RASTER_TYPE, PIXEL_IS_AREA), (key, epsg)];
            let entries = keys.map(|(key, value)| [key, 0, 1, value]);
            image.write_tag(
                Tag::GeoKeyDirectoryTag,
                &[&[1, 1, 1, 3], entries.as_flattened()].concat()[..],
            )?;
        }
        image.write_tag(Tag::GdalNodata, "nan")?;
        image.write_tag(GDAL_METADATA, &*self.descriptions())?;
        image.finish()
    }

    fn descriptions(&self) -> String {
        // The tag holds ASCII, and GDAL undoes the escapes of a value twice.
        let escaped = |sign: char| match sign.is_ascii() && !"&<>\"".contains(sign) {
            true => sign.to_string(),
            false => format!("&amp;#{};", u32::from(sign)),
        };
        let item = |(band, name): (usize, &String)| {
            let name = String::from_iter(printable(name).chars().map(escaped));
            format!(r#"<Item name="DESCRIPTION" sample="{band}" role="description">{name}</Item>"#)
        };
        format!(
            "<GDALMetadata>{}</GDALMetadata>",
            String::from_iter(self.bands.iter().enumerate().map(item))
        )
    }
}
