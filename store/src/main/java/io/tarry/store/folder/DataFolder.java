package io.tarry.store.folder;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * A locked data folder. It reads the folder's identity (format version, cluster id and segment size), and provides the
 * paths of the files in it.
 */
public final class DataFolder implements Closeable {
    static final int FORMAT_VERSION = 1;

    public static final String IDENTITY_FILE = "config/store.properties";
    public static final String COMMIT_LOG = "commitlog";
    public static final String CHECKPOINT = "checkpoint";
    public static final String RESERVE = "reserve";
    public static final String UNCLEAN_STOP_FILE = "abort";
    /** The folder in which a restore builds the data, before it moves it into place. */
    public static final String RESTORING = "restoring";

    /** The folder that has a whole data folder for each shard but shard 0. */
    public static final String SHARDS = "shards";

    public static final String INDEXES = "index";
    public static final String CONSUME_QUEUES = "consumequeue";
    public static final List<String> SNAPSHOTS = List.of("config/snapshot.a", "config/snapshot.b");

    /** The file with a node's Raft vote. It exists only in the folder of a cluster member. */
    public static final String VOTE_FILE = "config/vote";

    private static final String VERSION_KEY = "format.version";
    private static final String CLUSTER_KEY = "cluster.id";
    private static final String SEGMENT_KEY = "segment.bytes";

    private final Path root;
    private final Closeable lock;
    private final boolean clustered;
    private final String clusterId;
    private final int segmentBytes;

    public static boolean exists(Disk disk, Path root) {
        return disk.exists(root.resolve(IDENTITY_FILE));
    }

    /** Returns the folder of one shard, given the node's data folder. */
    public static Path ofShard(Path nodeFolder, int shard) {
        return shard == 0 ? nodeFolder : nodeFolder.resolve(SHARDS).resolve(Integer.toString(shard));
    }

    /** Returns the numbers of the shards that have data in a node's folder, in ascending order. */
    public static List<Integer> shardsIn(Disk disk, Path nodeFolder) throws IOException {
        Path others = nodeFolder.resolve(SHARDS);
        Stream<String> names = disk.exists(others)
                ? disk.list(others).stream().map(path -> String.valueOf(path.getFileName()))
                : Stream.empty();
        return Stream.concat(
                        Stream.of(0),
                        names.filter(name -> name.matches("[1-9][0-9]{0,3}")).map(Integer::valueOf))
                .filter(shard -> exists(disk, ofShard(nodeFolder, shard)))
                .sorted()
                .toList();
    }

    /** Locks the folder, and creates it if it does not exist. */
    public static DataFolder open(Disk disk, StoreConfig config) throws IOException {
        Path root = config.folder().toAbsolutePath().normalize();
        Closeable lock = lock(disk, root);
        try {
            return new DataFolder(disk, root, lock, config.segmentBytes());
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    public static Closeable lock(Disk disk, Path root) throws IOException {
        disk.createFolder(root);
        Closeable lock = disk.tryLock(root.resolve("lock"));
        if (lock == null) {
            throw new StoreOpenException("The data folder " + root
                    + " is in use by another Tarry. Stop that one, or choose another folder with --data-dir.");
        }
        return lock;
    }

    private DataFolder(Disk disk, Path root, Closeable lock, OptionalInt wantedSegmentBytes) throws IOException {
        this.root = root;
        this.lock = lock;
        this.clustered = disk.exists(root.resolve(VOTE_FILE));
        Path file = root.resolve(IDENTITY_FILE);
        if (!disk.exists(file)) {
            create(disk, root, Uuid.randomUuid().toString(), wantedSegmentBytes);
        }
        // A killed process may have created files without syncing their folders. Sync them before relying on those
        // files.
        disk.syncFolder(root);
        disk.syncFolder(root.resolve("config"));
        Properties identity = read(disk, file);
        int version = Integer.parseInt(field(identity, VERSION_KEY, "[0-9]{1,9}", file));
        if (version != FORMAT_VERSION) {
            throw new StoreOpenException(
                    "%s has format version %d, but this Tarry reads version %d. Upgrade Tarry to open it."
                            .formatted(root, version, FORMAT_VERSION));
        }
        clusterId = field(identity, CLUSTER_KEY, "\\S+", file);
        segmentBytes = Integer.parseInt(field(identity, SEGMENT_KEY, "1?[0-9]{4,9}|2[01][0-9]{8}", file));
        if (wantedSegmentBytes.orElse(segmentBytes) != segmentBytes) {
            throw new StoreOpenException(
                    "%s was created with log.segment.bytes=%d, which cannot change. Remove the setting, or use a new data folder."
                            .formatted(root, segmentBytes));
        }
    }

    /**
     * Checks that a folder with no identity file is really unused. Throws if it contains a log, or Apache Kafka's
     * files.
     */
    public static void checkUnused(Disk disk, Path root) throws IOException {
        if (disk.exists(root.resolve(RESTORING))) {
            throw new StoreOpenException("A restore into " + root + " did not finish. Run 'tarry restore' again.");
        }
        if (disk.exists(root.resolve(COMMIT_LOG))) {
            throw new DamagedFileException(root.resolve(IDENTITY_FILE), "is missing");
        }
        if (disk.exists(root.resolve("meta.properties"))) {
            throw new StoreOpenException(root
                    + " holds Apache Kafka's files, which Tarry cannot read. Choose an empty folder with --data-dir.");
        }
    }

    /** Gives a locked, unused folder its identity. */
    public static void create(Disk disk, Path root, String clusterId, OptionalInt segmentBytes) throws IOException {
        checkUnused(disk, root);
        disk.createFolder(root.resolve("config"));
        String identity = String.join(
                "\n",
                VERSION_KEY + "=" + FORMAT_VERSION,
                CLUSTER_KEY + "=" + clusterId,
                SEGMENT_KEY + "=" + segmentBytes.orElse(StoreConfig.DEFAULT_SEGMENT_BYTES),
                "");
        disk.replace(root.resolve(IDENTITY_FILE), UTF_8.encode(identity));
    }

    public static String clusterIdOf(Disk disk, Path root) throws IOException {
        Path file = root.resolve(IDENTITY_FILE);
        return field(read(disk, file), CLUSTER_KEY, "\\S+", file);
    }

    private static Properties read(Disk disk, Path file) throws IOException {
        var identity = new Properties();
        identity.load(new StringReader(UTF_8.decode(disk.readAll(file)).toString()));
        return identity;
    }

    private static String field(Properties identity, String key, String form, Path file) throws IOException {
        String value = identity.getProperty(key, "").strip();
        if (!value.matches(form)) {
            throw new DamagedFileException(file, "has no valid " + key);
        }
        return value;
    }

    public Path root() {
        return root;
    }

    public boolean isClustered() {
        return clustered;
    }

    public String clusterId() {
        return clusterId;
    }

    public int segmentBytes() {
        return segmentBytes;
    }

    public Path commitLog() {
        return root.resolve(COMMIT_LOG);
    }

    public Path consumeQueues() {
        return root.resolve(CONSUME_QUEUES);
    }

    public Path index(String name) {
        return root.resolve(INDEXES).resolve(name);
    }

    /** Whether the file can be rebuilt from the log. */
    public boolean isCache(Path file) {
        return file.startsWith(root.resolve(INDEXES)) || file.startsWith(consumeQueues());
    }

    /** The two copies of the state snapshot. */
    public List<Path> snapshots() {
        return SNAPSHOTS.stream().map(root::resolve).toList();
    }

    public Path checkpoint() {
        return root.resolve(CHECKPOINT);
    }

    Path reserve() {
        return root.resolve(RESERVE);
    }

    public Path uncleanStopFile() {
        return root.resolve(UNCLEAN_STOP_FILE);
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
