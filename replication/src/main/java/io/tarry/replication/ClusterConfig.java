package io.tarry.replication;

import static java.util.Objects.requireNonNullElse;

import io.tarry.replication.net.ClusterNetwork;
import io.tarry.replication.net.ClusterTls;
import io.tarry.replication.net.Voter;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.repair.LogScrubber;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The settings that make a node a member of a cluster. Immutable. */
public final class ClusterConfig {
    public static final String VOTERS = "controller.quorum.voters";
    public static final String LISTEN_ADDRESS = "cluster.listen.address";
    public static final String KEYSTORE = "cluster.ssl.keystore.location";
    public static final String TRUSTSTORE = "cluster.ssl.truststore.location";
    public static final int MAX_MEMBERS = 9;
    private static final long MIN_BYTES_PER_SECOND = 64 * 1024;

    private static final String ELECTION_TIMEOUT_MS = "controller.quorum.election.timeout.ms";
    private static final String FOLLOWER_RETENTION_MS = "cluster.cleaning.hold.ms";
    private static final String RACK = "broker.rack";
    private static final String COPY_RATE = "cluster.copy.bytes.per.second";
    private static final String SCRUB_RATE = "cluster.scrub.bytes.per.second";
    private static final String SCRUB_INTERVAL_MS = "cluster.scrub.interval.ms";
    private static final String MAX_FEATURE_LEVEL = "feature.level.max";

    private final AbstractConfig values;
    private final List<Voter> voters;
    private final Voter self;
    private final Voter listensAs;
    private final @Nullable ClusterTls tls;

    public static ConfigDef definition() {
        return new ConfigDef()
                .define(VOTERS, ConfigDef.Type.STRING, "", ConfigDef.Importance.HIGH, """
                        Makes the node a member of a cluster: comma-separated id@host:port of itself and of the others, with \
                        the ports on which they reach each other. Once the cluster exists, its log says who the members are.""")
                .define(
                        ELECTION_TIMEOUT_MS,
                        ConfigDef.Type.INT,
                        1000,
                        ConfigDef.Range.between(100, 60_000),
                        ConfigDef.Importance.MEDIUM,
                        "How long a leader may be silent before the others elect a new one.")
                .define(
                        LISTEN_ADDRESS,
                        ConfigDef.Type.STRING,
                        "",
                        ConfigDef.Importance.LOW,
                        "The host:port to listen on for the other nodes, where that is not this node's entry in controller.quorum.voters.")
                .define(
                        FOLLOWER_RETENTION_MS,
                        ConfigDef.Type.LONG,
                        900_000L,
                        ConfigDef.Range.between(0, TimeUnit.DAYS.toMillis(365)),
                        ConfigDef.Importance.LOW,
                        """
                        How long cleaning leaves the log alone for a member that is away or makes no progress, unless the \
                        disk is full. After that, the member may have to copy the whole log.""")
                .define(
                        COPY_RATE,
                        ConfigDef.Type.LONG,
                        0L,
                        ConfigDef.LambdaValidator.with(ClusterConfig::checkRate, () -> "0, or 65536 or more"),
                        ConfigDef.Importance.LOW,
                        "How fast this node copies the whole log from another node, when it has to. 0 means no limit.")
                .define(
                        SCRUB_RATE,
                        ConfigDef.Type.LONG,
                        4L << 20,
                        ConfigDef.LambdaValidator.with(ClusterConfig::checkRate, () -> "0, or 65536 or more"),
                        ConfigDef.Importance.LOW,
                        "How fast a member of a cluster reads its own log in the background, to find and repair damage. 0 turns that off.")
                .define(
                        SCRUB_INTERVAL_MS,
                        ConfigDef.Type.LONG,
                        TimeUnit.HOURS.toMillis(1),
                        ConfigDef.Range.between(100, TimeUnit.DAYS.toMillis(365)),
                        ConfigDef.Importance.LOW,
                        "The least time between the starts of two such passes over the log.")
                .define(
                        MAX_FEATURE_LEVEL,
                        ConfigDef.Type.INT,
                        null,
                        (name, value) -> ConfigDef.Range.atLeast(FeatureLevel.INITIAL)
                                .ensureValid(name, value == null ? FeatureLevel.LATEST : value),
                        ConfigDef.Importance.LOW,
                        "Keeps the feature level from rising above this, so that an upgrade can still be undone. By default there is no limit.")
                .define(
                        RACK,
                        ConfigDef.Type.STRING,
                        "",
                        ConfigDef.Importance.LOW,
                        "In a cluster, consumers with this client.rack fetch from this node.")
                .define(
                        KEYSTORE,
                        ConfigDef.Type.STRING,
                        "",
                        ConfigDef.Importance.MEDIUM,
                        "A PEM file with this node's private key and certificate chain. The nodes then use mutual TLS with each other.")
                .define(
                        TRUSTSTORE,
                        ConfigDef.Type.STRING,
                        "",
                        ConfigDef.Importance.MEDIUM,
                        "A PEM file with the authority that signs the nodes' certificates, and no client's.");
    }

    private static void checkRate(String name, Object value) {
        long rate = (Long) value;
        if (rate != 0 && rate < MIN_BYTES_PER_SECOND) {
            throw new ConfigException(
                    name, value, "Give 0, or at least " + MIN_BYTES_PER_SECOND + " bytes per second.");
        }
    }

    /** Returns the highest feature level that this build and the settings allow. It applies to a node on its own too. */
    public static int maxFeatureLevel(Map<String, String> settings) {
        return maxFeatureLevel(new AbstractConfig(definition(), settings, Map.of(), /* doLog= */ false));
    }

    private static int maxFeatureLevel(AbstractConfig values) {
        return Math.min(requireNonNullElse(values.getInt(MAX_FEATURE_LEVEL), FeatureLevel.LATEST), FeatureLevel.LATEST);
    }

    /** Returns nothing for a node on its own, and throws {@link ConfigException} if a setting is wrong. */
    public static Optional<ClusterConfig> of(Map<String, String> settings, int nodeId) {
        var values = new AbstractConfig(definition(), settings, Map.of(), /* doLog= */ false);
        return values.getString(VOTERS).isEmpty() ? Optional.empty() : Optional.of(new ClusterConfig(values, nodeId));
    }

    private ClusterConfig(AbstractConfig values, int nodeId) {
        this.values = values;
        voters = parseVoters(values.getString(VOTERS));
        self = voters.stream()
                .filter(voter -> voter.id() == nodeId)
                .findAny()
                .orElseThrow(() -> wrong(VOTERS, "It does not list this node, whose node.id is " + nodeId + "."));
        listensAs = parseListenAddress(values.getString(LISTEN_ADDRESS));
        tls = loadTls(values.getString(KEYSTORE), values.getString(TRUSTSTORE));
    }

    private List<Voter> parseVoters(String text) {
        List<Voter> all;
        try {
            all = Arrays.stream(text.split(","))
                    .filter(each -> !each.isBlank())
                    .map(Voter::parse)
                    .sorted()
                    .toList();
        } catch (IllegalArgumentException e) {
            throw wrong(VOTERS, String.valueOf(e.getMessage()));
        }
        if (all.stream().map(Voter::id).distinct().count() < all.size()
                || all.stream().map(Voter::address).distinct().count() < all.size()) {
            throw wrong(VOTERS, "Give each node an id and an address of its own.");
        }
        if (all.size() > MAX_MEMBERS) {
            throw wrong(
                    VOTERS,
                    "List at most " + MAX_MEMBERS
                            + " nodes. Only a cluster with several shards can have more, and a node that joins it need list only a few.");
        }
        return all;
    }

    private Voter parseListenAddress(String text) {
        try {
            return text.isEmpty() ? self : Voter.parse(self.id() + "@" + text);
        } catch (IllegalArgumentException e) {
            throw wrong(LISTEN_ADDRESS, "Write it as host:port, such as 0.0.0.0:9292.");
        }
    }

    private @Nullable ClusterTls loadTls(String keystore, String truststore) {
        if (keystore.isEmpty() != truststore.isEmpty()) {
            throw wrong(
                    keystore.isEmpty() ? TRUSTSTORE : KEYSTORE, "Give both " + KEYSTORE + " and " + TRUSTSTORE + ".");
        }
        try {
            return keystore.isEmpty() ? null : ClusterTls.load(Path.of(keystore), Path.of(truststore));
        } catch (SSLException | IllegalArgumentException e) {
            throw wrong(KEYSTORE, e.getMessage() + ". Both files must be PEM, and the key unencrypted PKCS#8.");
        }
    }

    private ConfigException wrong(String name, String remedy) {
        return new ConfigException(name, values.getString(name), remedy);
    }

    public Voter self() {
        return self;
    }

    /** Binds the cluster port. */
    public ClusterNetwork openNetwork(AgentRunner runner) throws IOException {
        if (isOpenToAll()) {
            LoggerFactory.getLogger(ClusterNetwork.class)
                    .warn(
                            "Anyone who reaches {} can read and change all data. Set cluster.ssl.keystore.location, or fence the port.",
                            listensAs.address());
        }
        var network = new ClusterNetwork(self.id(), tls, runner);
        try {
            network.listen(listensAs.host(), listensAs.port());
            return network;
        } catch (IOException e) {
            network.close();
            throw e;
        }
    }

    /** Returns whether the cluster port is reachable from other machines and does not check who connects. */
    private boolean isOpenToAll() {
        InetAddress address = new InetSocketAddress(listensAs.host(), listensAs.port()).getAddress();
        return tls == null && address != null && !address.isLoopbackAddress();
    }

    public List<Voter> voters() {
        return voters;
    }

    public int electionTimeoutMs() {
        return values.getInt(ELECTION_TIMEOUT_MS);
    }

    /** Returns how long a node may know no leader before it takes itself to be cut off, and serves what it has. That is longer than an election takes. */
    public long leaderlessTimeoutNs() {
        return TimeUnit.MILLISECONDS.toNanos(4L * electionTimeoutMs());
    }

    long followerRetentionMs() {
        return values.getLong(FOLLOWER_RETENTION_MS);
    }

    public String rack() {
        return values.getString(RACK);
    }

    public int maxFeatureLevel() {
        return maxFeatureLevel(values);
    }

    long copyBytesPerSecond() {
        return values.getLong(COPY_RATE);
    }

    LogScrubber.Rate scrubRate() {
        return new LogScrubber.Rate(values.getLong(SCRUB_RATE), values.getLong(SCRUB_INTERVAL_MS));
    }

    /** Returns whether the settings name another node, from which a damaged log could be copied. */
    public boolean hasOtherVoters() {
        return voters.size() > 1;
    }
}
