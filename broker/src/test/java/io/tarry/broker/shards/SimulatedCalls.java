package io.tarry.broker.shards;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ShardCall;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.apache.kafka.common.protocol.Errors;

/** Carries the calls between shards. Nothing arrives until {@link #deliverOne} is called, and then in any order. */
final class SimulatedCalls {
    /** A deliberate fault. It answers some calls with success, without ever delivering them. */
    interface PlantedFault {
        boolean swallows(ShardCall call, ByteBuffer body);
    }

    private record Message(long notBeforeMs, Runnable arrive) {}

    private record Awaited(long deadlineMs, CompletableFuture<ByteBuffer> answer) {}

    private final RandomGenerator random;
    private final LongSupplier nowMs;
    private final IntFunction<Broker> runningShard;
    private final List<Message> inFlight = new ArrayList<>();
    private final List<Awaited> awaited = new ArrayList<>();
    private final Set<String> events = new TreeSet<>();
    private PlantedFault planted = (call, body) -> false;
    private IntPredicate isCutOff = shard -> false;
    private boolean isUnreliable;

    /** {@code runningShard} gives null for a shard that is down. */
    SimulatedCalls(RandomGenerator random, LongSupplier nowMs, IntFunction<Broker> runningShard) {
        this.random = random;
        this.nowMs = nowMs;
        this.runningShard = runningShard;
    }

    /** On an unreliable network, each call and each answer may be lost or come very late, and a call may arrive twice. */
    void setUnreliable(boolean value) {
        isUnreliable = value;
    }

    /** Refuses all calls to these shards at once, as if they had no leader. */
    void cutOff(IntPredicate shards) {
        isCutOff = shards;
    }

    boolean isCutOff(int shard) {
        return isCutOff.test(shard);
    }

    void plant(PlantedFault fault) {
        planted = fault;
    }

    /** What has happened to which kinds of call, such as "ENLIST repeated". */
    Set<String> events() {
        return events;
    }

    /** {@code isCallerAlive} turns false when the calling process has ended, after which it hears nothing. */
    CompletableFuture<ByteBuffer> call(
            int shard, ShardCall call, ByteBuffer body, long timeoutMs, BooleanSupplier isCallerAlive) {
        if (isCutOff(shard)) {
            return failedFuture(Errors.LEADER_NOT_AVAILABLE.exception());
        }
        var answer = new CompletableFuture<ByteBuffer>();
        awaited.add(new Awaited(nowMs.getAsLong() + timeoutMs, answer));
        if (planted.swallows(call, body.duplicate())) {
            inFlight.add(new Message(0, () -> answer.complete(ByteBuffer.allocate(0))));
        } else {
            Runnable arrive = () -> {
                var unused = answerOf(shard, call, body)
                        .whenComplete(
                                (result, failure) -> send(call + " answer", () -> settle(answer, result, failure)));
            };
            send(call.toString(), arrive);
            if (happens(call + " repeated")) {
                send(call.toString(), arrive);
            }
        }
        var heard = new CompletableFuture<ByteBuffer>();
        var unused = answer.whenComplete((result, failure) -> {
            if (isCallerAlive.getAsBoolean()) {
                settle(heard, result, failure);
            }
        });
        return heard;
    }

    private static void settle(CompletableFuture<ByteBuffer> answer, ByteBuffer result, Throwable failure) {
        if (failure == null) {
            answer.complete(result);
        } else {
            answer.completeExceptionally(Errors.maybeUnwrapException(failure));
        }
    }

    private CompletableFuture<ByteBuffer> answerOf(int shard, ShardCall call, ByteBuffer body) {
        Broker target = runningShard.apply(shard);
        return target == null
                ? failedFuture(Errors.NOT_LEADER_OR_FOLLOWER.exception())
                : target.sharding().calls().answer(call, body.duplicate());
    }

    private void send(String what, Runnable arrive) {
        if (!happens(what + " lost")) {
            inFlight.add(new Message(
                    happens(what + " delayed") ? nowMs.getAsLong() + random.nextLong(2 * ShardCall.TIMEOUT_MS) : 0,
                    arrive));
        }
    }

    private boolean happens(String event) {
        boolean strikes = isUnreliable && random.nextInt(12) == 0;
        if (strikes) {
            events.add(event);
        }
        return strikes;
    }

    /** Delivers one message that is due, or times out one call. Returns false if there is neither. */
    boolean deliverOne() {
        List<Message> due = inFlight.stream()
                .filter(message -> message.notBeforeMs() <= nowMs.getAsLong())
                .toList();
        if (!due.isEmpty()) {
            Message chosen = due.get(random.nextInt(due.size()));
            inFlight.remove(chosen);
            chosen.arrive().run();
            return true;
        }
        awaited.removeIf(call -> call.answer().isDone());
        return awaited.stream()
                .filter(call -> call.deadlineMs() <= nowMs.getAsLong())
                .findFirst()
                .map(call -> call.answer().completeExceptionally(Errors.REQUEST_TIMED_OUT.exception()))
                .isPresent();
    }
}
