package io.tarry.store.testing;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.random.RandomGenerator;

/**
 * A simulated file, with two copies of its bytes: one in the page cache and one on the disk (the medium). A mapping
 * wraps the cache's array directly, so a page is dirty when the two copies differ.
 */
final class Inode {
    static final int PAGE_BYTES = 4096;
    /** A power cut can tear a page, but not a sector. */
    private static final int SECTOR_BYTES = 512;

    private static final byte[] ZERO_PAGE = new byte[PAGE_BYTES];
    private static final byte POISON = (byte) 0xdd;

    /** The file's latest name. */
    Path path;

    int descriptors;

    private byte[] cache = new byte[0];
    private byte[] medium = new byte[0];
    private int size;
    /**
     * The sizes that the file may have after a power cut: the durable size first, then each size that it has had since.
     */
    private final List<Integer> possibleSizes = new ArrayList<>(List.of(0));
    /** The pages that are not holes. */
    private final BitSet blocks = new BitSet();
    /** Pages that a failed sync marked clean without writing them, and their content at that moment. */
    private final Map<Integer, byte[]> forgotten = new HashMap<>();

    private final List<ByteBuffer> mappings = new ArrayList<>();

    Inode(Path path) {
        this.path = path;
    }

    int size() {
        return size;
    }

    long usedBytes() {
        return (long) blocks.cardinality() * PAGE_BYTES;
    }

    int handles() {
        return descriptors + mappings.size();
    }

    /** How much more disk space a write to this range would take. */
    long bytesToBack(int from, int end) {
        int firstPage = from / PAGE_BYTES;
        return (long) (pagesIn(end)
                        - firstPage
                        - blocks.get(firstPage, pagesIn(end)).cardinality())
                * PAGE_BYTES;
    }

    void read(ByteBuffer target, int from) {
        target.put(cache, from, target.remaining());
    }

    void write(ByteBuffer source, int from, int end) {
        if (end > size) {
            resize(end);
        }
        source.get(cache, from, end - from);
        blocks.set(from / PAGE_BYTES, pagesIn(end));
        forgotten.keySet().removeIf(page -> page >= from / PAGE_BYTES && page < pagesIn(end));
    }

    void resize(int bytes) {
        if (bytes > cache.length) {
            if (!mappings.isEmpty()) {
                throw new AssertionError("The simulated disk cannot grow " + path + " beyond its mapping");
            }
            cache = Arrays.copyOf(cache, Math.max(pagesIn(bytes) * PAGE_BYTES, cache.length * 2));
            medium = Arrays.copyOf(medium, cache.length);
        } else if (bytes < size) {
            Arrays.fill(cache, bytes, size, (byte) 0);
            blocks.clear(pagesIn(bytes), pagesIn(size));
            forgotten.keySet().removeIf(page -> page >= bytes / PAGE_BYTES);
        }
        size = bytes;
        possibleSizes.add(bytes);
    }

    ByteBuffer map(int bytes) {
        if (bytes > size) {
            resize(bytes);
        }
        ByteBuffer mapping = ByteBuffer.wrap(cache, 0, bytes).slice();
        mappings.add(mapping);
        return mapping;
    }

    /** Unmaps a buffer. Any later access to it throws, and slices that were taken from it read as garbage. */
    @SuppressWarnings("ReferenceEquality") // Two mappings of one file are equal, so compare them by identity.
    void unmap(ByteBuffer mapping) {
        if (!mappings.removeIf(each -> each == mapping)) {
            throw new AssertionError(path + " was unmapped twice");
        }
        mapping.limit(0);
        if (mappings.isEmpty()) {
            byte[] abandoned = cache;
            cache = cache.clone();
            Arrays.fill(abandoned, POISON);
        }
    }

    void closeHandles() {
        descriptors = 0;
        List.copyOf(mappings).forEach(this::unmap);
    }

    void sync() {
        sync(0, cache.length);
        possibleSizes.clear();
        possibleSizes.add(size);
    }

    /** Writes only the sectors of the range. A real kernel writes more, but promises only this. */
    void sync(int from, int end) {
        forEachDirtyPage(from, end, page -> {
            for (int at = page * PAGE_BYTES; at < (page + 1) * PAGE_BYTES; at += SECTOR_BYTES) {
                if (at + SECTOR_BYTES > from && at < end) {
                    System.arraycopy(cache, at, medium, at, SECTOR_BYTES);
                }
            }
        });
        possibleSizes.replaceAll(bytes -> Math.max(bytes, Math.min(end, size)));
    }

    /**
     * Fails a sync as Linux does: the pages that could not be written stay readable, but no later sync retries them.
     */
    void failSync(RandomGenerator random) {
        writeBack(random, 0.3, /* torn= */ false);
        forEachDirtyPage(
                0,
                cache.length,
                page -> forgotten.put(page, Arrays.copyOfRange(cache, page * PAGE_BYTES, (page + 1) * PAGE_BYTES)));
    }

    /**
     * Drops from the cache the pages that a failed sync did not write, so that reads see the older content on the
     * medium.
     */
    void evictForgottenPages() {
        for (int page : forgotten.keySet()) {
            if (isForgotten(page)) {
                System.arraycopy(medium, page * PAGE_BYTES, cache, page * PAGE_BYTES, PAGE_BYTES);
            }
        }
        forgotten.clear();
    }

    /**
     * Writes about this share of the dirty pages to the medium. If {@code torn}, it chooses individual sectors instead
     * of pages.
     */
    void writeBack(RandomGenerator random, double share, boolean torn) {
        int unitBytes = torn ? SECTOR_BYTES : PAGE_BYTES;
        forEachDirtyPage(0, cache.length, page -> {
            for (int at = page * PAGE_BYTES; at < (page + 1) * PAGE_BYTES; at += unitBytes) {
                if (random.nextDouble() < share) {
                    System.arraycopy(cache, at, medium, at, unitBytes);
                }
            }
        });
    }

    /**
     * Simulates a power cut: about this share of the dirty data reaches the medium, and the rest is lost. Nothing may
     * be mapped.
     */
    void cutPower(RandomGenerator random, double share) {
        writeBack(random, share, /* torn= */ random.nextBoolean());
        if (random.nextDouble() >= share) {
            size = possibleSizes.get(share == 0 ? 0 : random.nextInt(possibleSizes.size()));
        }
        Arrays.fill(medium, size, medium.length, (byte) 0);
        System.arraycopy(medium, 0, cache, 0, cache.length);
        blocks.clear(pagesIn(size), pagesIn(cache.length));
        // A truncation that never reached the medium leaves the old blocks in place.
        for (int page = blocks.nextClearBit(0); page < pagesIn(size); page = blocks.nextClearBit(page + 1)) {
            blocks.set(page, !isZero(page));
        }
        forgotten.clear();
        sync();
    }

    /** Flips a bit in both the medium and the cache. */
    void flipBit(int at, int bit) {
        cache[at] = (byte) (cache[at] ^ (1 << bit));
        medium[at] = (byte) (medium[at] ^ (1 << bit));
        blocks.set(at / PAGE_BYTES);
    }

    private void forEachDirtyPage(int from, int end, IntConsumer action) {
        for (int page = from / PAGE_BYTES; page < pagesIn(end); page++) {
            int at = page * PAGE_BYTES;
            if (!Arrays.equals(cache, at, at + PAGE_BYTES, medium, at, at + PAGE_BYTES) && !isForgotten(page)) {
                if (!blocks.get(page) && !isZero(page)) {
                    throw new AssertionError(
                            "A mapping wrote to a hole at byte %d of %s: on a full disk, a SIGBUS".formatted(at, path));
                }
                action.accept(page);
            }
        }
    }

    private boolean isZero(int page) {
        return Arrays.equals(cache, page * PAGE_BYTES, (page + 1) * PAGE_BYTES, ZERO_PAGE, 0, PAGE_BYTES);
    }

    private boolean isForgotten(int page) {
        byte[] content = forgotten.get(page);
        return content != null
                && Arrays.equals(content, 0, PAGE_BYTES, cache, page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
    }

    private static int pagesIn(int bytes) {
        return (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
    }
}
