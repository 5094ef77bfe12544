package io.tarry.replication.raft;

import com.alipay.sofa.jraft.conf.Configuration;
import com.alipay.sofa.jraft.conf.ConfigurationEntry;
import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogEntry;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.entity.PeerId;
import io.tarry.replication.net.Voter;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's members from one frame on. It is the body of a {@link EntryKind#MEMBERS} entry.
 *
 * <pre>
 * | count (4) | { length (4) | id@host:port } ... | the same for the former members |
 * </pre>
 *
 * @param former while the members are changing, those before the change, and otherwise none
 */
record RaftConfiguration(long index, long term, List<Voter> members, List<Voter> former) {
    static RaftConfiguration read(long index, long term, Decoder in) {
        return new RaftConfiguration(index, term, Voter.readAll(in), Voter.readAll(in));
    }

    static RaftConfiguration of(LogEntry entry) {
        return new RaftConfiguration(
                entry.getId().getIndex(),
                entry.getId().getTerm(),
                membersOf(entry.getPeers()),
                membersOf(entry.getOldPeers()));
    }

    Encoder write(Encoder out) {
        Voter.writeAll(members, out);
        Voter.writeAll(former, out);
        return out;
    }

    LogEntry toEntry() {
        var entry = new LogEntry(EntryType.ENTRY_TYPE_CONFIGURATION);
        entry.setId(new LogId(index, term));
        entry.setPeers(peersOf(members));
        entry.setOldPeers(former.isEmpty() ? null : peersOf(former));
        return entry;
    }

    ConfigurationEntry toConfiguration() {
        return new ConfigurationEntry(
                new LogId(index, term), new Configuration(peersOf(members)), new Configuration(peersOf(former)));
    }

    /** Returns the engine's name for a node. An IPv6 address keeps its brackets there. */
    static PeerId peerOf(Voter member) {
        String address = member.address();
        return new PeerId(address.substring(0, address.lastIndexOf(':')), member.port(), member.id());
    }

    static List<PeerId> peersOf(Collection<Voter> members) {
        return members.stream().map(RaftConfiguration::peerOf).toList();
    }

    private static List<Voter> membersOf(@Nullable List<PeerId> peers) {
        return Stream.ofNullable(peers)
                .flatMap(List::stream)
                .map(peer -> Voter.parse(peer.getIdx() + "@" + peer.getEndpoint()))
                .sorted()
                .toList();
    }
}
