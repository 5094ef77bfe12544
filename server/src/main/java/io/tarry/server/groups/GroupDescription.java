package io.tarry.server.groups;

import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;

/** One group of any type, with its members and its lag in each partition that it has committed or is assigned. */
public record GroupDescription(
        String name, String type, String state, List<Member> members, List<PartitionLag> partitions) {
    /** A member, with the partitions that it is assigned. */
    public record Member(String id, String clientId, String host, List<TopicPartition> assigned) {}

    /**
     * How far a group is behind in one partition.
     *
     * @param committed empty if the group has never committed here, and for a share group
     * @param lag the offsets that the group has yet to commit, which are all of them if it has committed none. For a share group, the number of
     *     unfinished records.
     * @param waitingRetries how many of a share group's records are waiting for their retry backoff
     */
    public record PartitionLag(
            TopicPartition partition, OptionalLong committed, long endOffset, long lag, long waitingRetries) {}

    /** The sums over a group's partitions. {@code uncommittedPartitions} counts those in which a consumer group has never committed. */
    public record Totals(
            String name,
            String type,
            String state,
            int members,
            long lag,
            long waitingRetries,
            long uncommittedPartitions) {
        public boolean isShareGroup() {
            return GroupType.parse(type) == GroupType.SHARE;
        }
    }

    public Totals totals() {
        return new Totals(
                name,
                type,
                state,
                members.size(),
                partitions.stream().mapToLong(PartitionLag::lag).sum(),
                partitions.stream().mapToLong(PartitionLag::waitingRetries).sum(),
                GroupType.parse(type) == GroupType.SHARE
                        ? 0
                        : partitions.stream()
                                .filter(each -> each.committed().isEmpty())
                                .count());
    }
}
