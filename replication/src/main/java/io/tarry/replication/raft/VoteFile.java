package io.tarry.replication.raft;

import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.entity.PeerId;
import com.alipay.sofa.jraft.option.RaftMetaStorageOptions;
import com.alipay.sofa.jraft.storage.RaftMetaStorage;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.replica.ReplicaFolder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The file with a member's Raft term and vote. Every change is on disk when its method returns. Thread-safe.
 *
 * <pre>
 * | term (8) | length (4) | stage | length (4) | the node voted for | checksum |
 * </pre>
 */
public final class VoteFile implements RaftMetaStorage {
    private static final Logger LOG = LoggerFactory.getLogger(VoteFile.class);

    /**
     * Stored as the vote when this node cannot know whom it voted for in a term. It then casts no further vote in that
     * term.
     */
    private static final String FORGOTTEN = "forgotten:1";

    /** How far the node has got in joining its cluster. */
    public enum Stage {
        /**
         * The node has not been added yet. Without this stage, it would take its absence from the members to mean that
         * it was removed.
         */
        JOINING,
        MEMBER,
        /** An operator has declared that the data of all other members is lost. */
        SURVIVOR
    }

    private final Disk disk;
    private final Path file;
    private long term;
    private Stage stage;
    private String votedFor = "";

    /** Creates the vote file, which marks a folder as that of a cluster's member. */
    public static void create(Disk disk, Path folder) throws IOException {
        Path file = ReplicaFolder.voteFile(folder);
        disk.createFolder(requireNonNull(file.getParent()));
        disk.replace(file, encode(0, Stage.JOINING, ""));
    }

    /**
     * Reads the file. {@code logTerm} is the term of the log's last frame. After a copy of the log, that can be later
     * than the term in the file.
     */
    public VoteFile(Disk disk, Path folder, long logTerm) throws IOException {
        this.disk = disk;
        this.file = ReplicaFolder.voteFile(folder);
        ByteBuffer content = Checksum.unseal(disk.readAll(file));
        if (content == null) {
            throw new IOException(
                    file + " is damaged. Move the data folder away and start the node: it copies the leader's.");
        }
        var in = new Decoder(content);
        term = in.getLong();
        stage = Stage.valueOf(in.getString());
        votedFor = in.getString();
        if (term < logTerm) {
            term = logTerm;
            votedFor = FORGOTTEN;
        }
    }

    private static ByteBuffer encode(long term, Stage stage, String votedFor) {
        return Checksum.seal(new Encoder().putLong(term).putString(stage.name()).putString(votedFor));
    }

    public synchronized Stage stage() {
        return stage;
    }

    public synchronized void setStage(Stage next) throws IOException {
        disk.replace(file, encode(term, next, votedFor));
        stage = next;
    }

    @Override
    public synchronized long getTerm() {
        return term;
    }

    @Override
    public synchronized PeerId getVotedFor() {
        return votedFor.isEmpty() ? PeerId.emptyPeer() : PeerId.parsePeer(votedFor);
    }

    @Override
    public synchronized boolean setTerm(long newTerm) {
        return setTermAndVotedFor(newTerm, getVotedFor());
    }

    @Override
    public synchronized boolean setVotedFor(PeerId peer) {
        return setTermAndVotedFor(term, peer);
    }

    @Override
    public synchronized boolean setTermAndVotedFor(long newTerm, PeerId peer) {
        // The engine moves to the new term even if it cannot be saved. Do the same, so that a later vote is saved with
        // the right term.
        term = newTerm;
        votedFor = peer.isEmpty() ? "" : peer.toString();
        try {
            disk.replace(file, encode(term, stage, votedFor));
            return true;
        } catch (IOException e) {
            LOG.error("Could not write {}: {}. This node does not vote until it can.", file, e.getMessage());
            return false;
        }
    }

    @Override
    public boolean init(RaftMetaStorageOptions options) {
        return true;
    }

    @Override
    public void shutdown() {}
}
