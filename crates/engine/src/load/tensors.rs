//! Safetensors files, read one tensor at a time so that loading needs little more than the model.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::Error;
use crate::compute::{Matrix, Values};

/// The format's own limit.
const LONGEST_HEADER: u64 = 100_000_000;

/// The tensors that have not been taken yet.
pub(crate) struct Tensors(BTreeMap<String, Stored>);

struct Stored {
    path: PathBuf,
    offset: u64,
    dtype: Dtype,
    shape: Vec<usize>,
}

impl Tensors {
    pub(super) fn open(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut tensors = BTreeMap::new();
        for path in paths {
            let (data_start, header) =
                read_header(path).map_err(|error| Error::bad_file(path, error))?;
            for (name, info) in header.tensors() {
                let offset = data_start + info.data_offsets.0 as u64;
                let (dtype, shape) = (info.dtype, info.shape.clone());
                tensors.insert(name, Stored { path: path.clone(), offset, dtype, shape });
            }
        }
        // Old checkpoints store the rope frequencies, which follow from the configuration.
        tensors.retain(|name, _| !name.ends_with("rotary_emb.inv_freq"));
        Ok(Self(tensors))
    }

    pub(super) fn loaded_bytes(&self) -> u64 {
        let bytes = |stored: &Stored| {
            stored.count() as u64 * if stored.dtype == Dtype::BF16 { 2 } else { 4 }
        };
        self.0.values().map(bytes).sum()
    }

    pub(crate) fn vector(&mut self, name: &str, length: usize) -> Result<Vec<f32>, Error> {
        Ok(self.take(name, &[length])?.into_f32())
    }

    /// `name.weight`, with `name.bias` if there is one.
    pub(crate) fn linear(
        &mut self,
        name: &str,
        outputs: usize,
        inputs: usize,
    ) -> Result<Matrix, Error> {
        let matrix = Matrix::pack(
            &self.take(&format!("{name}.weight"), &[outputs, inputs])?,
            outputs,
            inputs,
        );
        let bias = format!("{name}.bias");
        if self.0.contains_key(&bias) {
            return Ok(matrix.with_bias(self.vector(&bias, outputs)?));
        }
        Ok(matrix)
    }

    pub(crate) fn skip(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// A tensor left over belongs to some part of the model that would silently not run.
    pub(crate) fn check_all_used(self) -> Result<(), Error> {
        match self.0.keys().next() {
            Some(name) => Err(Error::unsupported(format!("it has an unknown tensor {name:?}"))),
            None => Ok(()),
        }
    }

    fn take(&mut self, name: &str, shape: &[usize]) -> Result<Values, Error> {
        let stored = self.0.remove(name);
        let stored =
            stored.ok_or_else(|| Error::unsupported(format!("it has no tensor {name}")))?;
        if stored.shape != shape {
            let reason =
                format!("{name} has shape {:?} where config.json implies {shape:?}", stored.shape);
            return Err(Error::unsupported(reason));
        }
        let values = match stored.dtype {
            Dtype::BF16 => stored.read(u16::from_le).map(Values::Bf16),
            Dtype::F16 => stored
                .read(|bits| half::f16::from_bits(u16::from_le(bits)).to_f32())
                .map(Values::F32),
            Dtype::F32 => stored.read(|bits| f32::from_bits(u32::from_le(bits))).map(Values::F32),
            other => return Err(Error::unsupported(format!("{name} is stored as {other}"))),
        };
        values.map_err(|error| Error::bad_file(&stored.path, error))
    }
}

impl Stored {
    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    fn read<Bits: Pod, T>(&self, convert: impl Fn(Bits) -> T) -> io::Result<Vec<T>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        let mut bits = vec![Bits::zeroed(); self.count()];
        file.read_exact(bytemuck::cast_slice_mut(&mut bits))?;
        Ok(bits.into_iter().map(convert).collect())
    }
}

/// The header, and the offset at which the data begins.
fn read_header(path: &Path) -> io::Result<(u64, Metadata)> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > LONGEST_HEADER.min(size) {
        return Err(io::Error::other("it is not a safetensors file (perhaps a Git LFS pointer)"));
    }
    let mut json = vec![0; length as usize];
    file.read_exact(&mut json)?;
    let header: Metadata = serde_json::from_slice(&json)?;
    let expected = (8 + length).saturating_add(header.data_len() as u64);
    if size != expected {
        return Err(io::Error::other(format!("it has {size} bytes of {expected}")));
    }
    Ok((8 + length, header))
}
