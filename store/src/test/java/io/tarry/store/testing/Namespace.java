package io.tarry.store.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/** The directory entries of the simulated disk: the current ones, and those that are certain to survive a power cut. */
final class Namespace {
    /** A creation, rename or deletion. {@code from} is null for a creation, and {@code to} is null for a deletion. */
    private record Change(Inode file, Path from, Path to) {
        Path folder() {
            return (to == null ? from : to).getParent();
        }

        void applyTo(Map<Path, Inode> names) {
            if (from != null) {
                names.remove(from, file);
            }
            if (to != null) {
                names.put(to, file);
            }
        }
    }

    private final SortedMap<Path, Inode> current = new TreeMap<>();
    private final Map<Path, Inode> durable = new HashMap<>();
    private final List<Change> unsynced = new ArrayList<>();

    /** The files that have a name now, in the order of their names. */
    SortedMap<Path, Inode> files() {
        return current;
    }

    /** Whether the file has a name, or could have one again after a power cut. */
    boolean remembers(Inode file) {
        return durable.containsValue(file) || unsynced.stream().anyMatch(change -> change.file() == file);
    }

    void move(Inode file, Path from, Path to) {
        var change = new Change(file, from, to);
        change.applyTo(current);
        unsynced.add(change);
    }

    void sync(Path folder) {
        unsynced.stream().filter(change -> change.folder().equals(folder)).forEach(change -> change.applyTo(durable));
        unsynced.removeIf(change -> change.folder().equals(folder));
    }

    /** Keeps about this share of the unsynced changes. A later one may survive where an earlier one does not. */
    void cutPower(RandomGenerator random, double share) {
        for (Change change : unsynced) {
            if (random.nextDouble() < share) {
                change.applyTo(durable);
            }
        }
        unsynced.clear();
        current.clear();
        current.putAll(durable);
        current.forEach((path, file) -> file.path = path);
    }
}
