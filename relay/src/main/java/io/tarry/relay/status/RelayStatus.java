package io.tarry.relay.status;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the relay on the leader is doing.
 *
 * @param inbox null if the relay only forwards
 */
public record RelayStatus(
        List<String> bootstrapServers, @Nullable Flow inbox, List<Flow> targets) {

    public record Problem(long atMs, String message) {}

    /**
     * The inbox, or one target.
     *
     * @param topic the name of the topic on Kafka
     * @param lagOffsets how many offsets have yet to be read or forwarded. For the inbox, that is as of Kafka's last answer.
     * @param lagMs how long ago the relay had last dealt with everything that there was
     * @param isFailing whether the last attempt ended with {@code lastError}
     */
    public record Flow(
            String topic,
            long lagOffsets,
            long lagMs,
            boolean isFailing,
            @Nullable Problem lastError) {}

    public Stream<Flow> flows() {
        return Stream.concat(Stream.ofNullable(inbox), targets.stream());
    }
}
