// Hubbub writes LZ4, and reads whatever other producers or the broker chose.
import { createRequire } from 'node:module';
import { unzipSync } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';
import kafkajs from 'kafkajs';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import { asBuffer } from '../../../protocol/codec.ts';

const snappy: { uncompress(bytes: Buffer): Buffer } = createRequire(import.meta.url)('snappyjs');
const { CompressionCodecs, CompressionTypes } = kafkajs;

const JAVA_SNAPPY_MARK = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;

/** librdkafka sends one block. The Java client sends a header, and then blocks that each begin with their length. */
function decompressSnappy(bytes: Buffer): Buffer {
  if (!JAVA_SNAPPY_MARK.equals(bytes.subarray(0, JAVA_SNAPPY_MARK.length))) return snappy.uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < bytes.length; ) {
    const start = at + 4;
    at = start + bytes.readUInt32BE(at);
    blocks.push(snappy.uncompress(bytes.subarray(start, at)));
  }
  return Buffer.concat(blocks);
}

export const { LZ4 } = CompressionTypes;

// All are synchronous, because kafkajs awaits each batch in turn. Through the thread pool, a busy node would not finish
// a fetch of thousands of small batches before its timeout, and would ask for the same ones for ever.
CompressionCodecs[LZ4] = () => ({
  compress: (encoder: { buffer: Buffer }) => compressFrameSync(encoder.buffer),
  decompress: (bytes: Buffer) => decompressFrameSync(bytes),
});
CompressionCodecs[CompressionTypes.GZIP] = () => ({ decompress: (bytes: Buffer) => unzipSync(bytes) });
CompressionCodecs[CompressionTypes.Snappy] = () => ({ decompress: decompressSnappy });
CompressionCodecs[CompressionTypes.ZSTD] = () => ({ decompress: (bytes: Buffer) => asBuffer(decompressZstd(bytes)) });
