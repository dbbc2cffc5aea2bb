//! The file around a PDB's streams, which is a small file system of equal blocks.

use super::Bytes;

const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const BLOCK: usize = 4096;

/// The first block is the header. The next two, and two in every `BLOCK` after them, are maps of the free blocks.
pub(super) fn write(streams: &[Bytes]) -> Result<Vec<u8>, String> {
    let mut file = Bytes::default();
    file.resize(BLOCK, 0);
    let mut directory = Bytes::default();
    directory.u32(streams.len() as u32).u32s(streams.iter().map(|stream| stream.len() as u32));
    for stream in streams {
        directory.raw(&store(&mut file, stream));
    }
    let directory_blocks = store(&mut file, &directory);
    if directory_blocks.len() > BLOCK {
        return Err("the program is too large for a PDB".into());
    }
    let root = store(&mut file, &directory_blocks);
    let blocks = file.len() / BLOCK;
    for used in 0..blocks {
        let byte = used / 8;
        file[(byte / BLOCK * BLOCK + 1) * BLOCK + byte % BLOCK] &= !(1 << (used % 8));
    }
    let fields = [BLOCK as u32, 1, blocks as u32, directory.len() as u32, 0];
    let header = Bytes::of(|b| b.raw(MAGIC).u32s(fields).raw(&root));
    file[..header.len()].copy_from_slice(&header);
    Ok(std::mem::take(&mut file))
}

/// Appends `contents`, and gives the numbers of its blocks.
fn store(file: &mut Vec<u8>, contents: &[u8]) -> Bytes {
    let mut numbers = Bytes::default();
    for part in contents.chunks(BLOCK) {
        if file.len() / BLOCK % BLOCK == 1 {
            file.resize(file.len() + 2 * BLOCK, 0xff);
        }
        numbers.u32((file.len() / BLOCK) as u32);
        file.extend_from_slice(part);
        file.resize(file.len().next_multiple_of(BLOCK), 0);
    }
    numbers
}
