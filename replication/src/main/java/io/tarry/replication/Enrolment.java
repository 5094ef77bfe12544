package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.Card;
import io.tarry.replication.net.Identity;
import io.tarry.replication.net.Kind;
import io.tarry.replication.net.Member;
import io.tarry.replication.net.Network;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.raft.Vote;
import io.tarry.store.MemberFolder;
import io.tarry.store.StoreOpenException;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Readies a data folder to run as a member, before its store opens. A node that has no log of the cluster's takes no part
 * in any vote: it copies a leader's log first. So a replaced disk cannot help elect a node that lacks what it had
 * acknowledged, and empty nodes cannot outvote one with data. One thread owns it.
 */
public final class Enrolment {
    private static final Logger LOG = LoggerFactory.getLogger(Enrolment.class);

    /** How long a member that is behind looks for its source, before it goes back to voting with the log that it has. */
    private static final long SOURCE_PATIENCE_NS = TimeUnit.SECONDS.toNanos(10);

    private final ClusterConfig config;
    private final Path root;
    private final Environment env;
    private final BooleanSupplier isStopping;

    public Enrolment(ClusterConfig config, Path root, Environment env, BooleanSupplier isStopping) {
        this.config = config;
        this.root = root;
        this.env = env;
        this.isStopping = isStopping;
    }

    /**
     * Returns when the folder is a member's, or false if it was told to stop first.
     *
     * @param source the node that has found this one's log too far behind, if any has
     * @throws StoreOpenException if the folder cannot be used
     */
    public boolean run(Optional<Member> source) throws IOException {
        try (MemberFolder folder = MemberFolder.open(env.disk(), root)) {
            if (folder.content() == MemberFolder.Content.MEMBER && source.isEmpty()) {
                return true;
            }
            try (var network =
                    new Network(new Identity(config.self().id(), folder.clusterId()), config.tls(), env.runner())) {
                ByteBuffer card = Card.of(folder.content()).encode();
                network.listen(config.listensAs().host(), config.listensAs().port(), caller -> (kind, body) -> {
                    if (kind != Kind.CARD) {
                        throw new IOException("it has yet to copy the cluster's log");
                    }
                    return CompletableFuture.completedFuture(card.duplicate());
                });
                var peers = new Peers(network, env.clock(), config.electionTimeoutMs());
                return source.isPresent() ? catchUp(folder, peers, source.get()) : enrol(folder, peers);
            }
        }
    }

    /** Has a stopped member found its cluster anew at its next start, with all that its log has and no other member. */
    public static void markSurvivor(Disk disk, Path root) throws IOException {
        if (!disk.exists(MemberFolder.voteFile(root))) {
            throw new StoreOpenException(
                    root + " is not the data folder of a cluster's member. Name one with --data-dir.");
        }
        try (MemberFolder locked = MemberFolder.open(disk, root)) {
            new Vote(disk, root, 0).reach(Vote.Stage.SURVIVOR);
        }
    }

    private boolean catchUp(MemberFolder folder, Peers peers, Member source) throws IOException {
        long startNs = env.clock().monotonicNs();
        while (pause() && env.clock().monotonicNs() - startNs < SOURCE_PATIENCE_NS) {
            peers.poll(List.of(source));
            Peer peer = requireNonNull(peers.find(source));
            if (peer.isUp() && copy(folder, peer, /* hasForgotten= */ false)) {
                break;
            }
        }
        return !isStopping.getAsBoolean();
    }

    private boolean enrol(MemberFolder folder, Peers peers) throws IOException {
        LOG.info("Looking for the other nodes. A new cluster forms once all of {} are up.", config.voters());
        do {
            peers.poll(Stream.concat(
                            config.voters().stream(),
                            peers.cards().values().stream().flatMap(card -> card.members().stream()))
                    .toList());
            if (isFounder(folder.content(), peers.cards())) {
                Vote.create(env.disk(), root);
                return true;
            }
            Optional<Peer> leader = peers.leader().map(Map.Entry::getKey).filter(Peer::isUp);
            if (leader.isPresent() && folder.content() == MemberFolder.Content.NOTHING) {
                if (copy(folder, leader.get(), /* hasForgotten= */ true)) {
                    return true;
                }
            } else if (leader.isPresent()) {
                throw new StoreOpenException(
                        root
                                + " has data from before its cluster was formed. Move it away: the node then copies the leader's.");
            }
        } while (pause());
        return false;
    }

    /** Only when every other node says that it has nothing. Among empty ones, the lowest id founds. */
    private boolean isFounder(MemberFolder.Content own, Map<Peer, Card> cards) {
        return cards.size() == config.voters().size() - 1
                && cards.values().stream().allMatch(card -> card.content() == MemberFolder.Content.NOTHING)
                && (own == MemberFolder.Content.SINGLE || config.voters().get(0).equals(config.self()));
    }

    private boolean copy(MemberFolder folder, Peer source, boolean hasForgotten) throws IOException {
        try {
            new ImageCopy(source, folder, isStopping).run(hasForgotten);
        } catch (IOException e) {
            if (!isStopping.getAsBoolean()) {
                LOG.warn(
                        "Could not copy the log of node {}: {}. Trying again.",
                        source.member().id(),
                        e.getMessage());
            }
            folder.dropCopy();
            LockSupport.parkNanos(10 * Peers.POLL_NS);
            return false;
        }
        if (hasForgotten) {
            Vote.create(env.disk(), root);
        }
        folder.install();
        return true;
    }

    private boolean pause() {
        LockSupport.parkNanos(Peers.POLL_NS);
        return !isStopping.getAsBoolean();
    }
}
