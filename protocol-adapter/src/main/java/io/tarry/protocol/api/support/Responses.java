package io.tarry.protocol.api.support;

import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Helpers for handlers whose requests list several items, each with its own result. */
public final class Responses {
    private static final Logger LOG = LoggerFactory.getLogger(Responses.class);

    private Responses() {}

    /** Starts the work for each item, and completes with the results in the order of the items. */
    public static <I, A> CompletableFuture<List<A>> forEach(
            Collection<I> items, Function<I, CompletableFuture<A>> answer) {
        List<CompletableFuture<A>> answers = items.stream().map(answer).toList();
        return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> answers.stream().map(CompletableFuture::join).toList());
    }

    /** Starts the work. If it throws an {@link ApiException} at once, returns that as a failed future. */
    public static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> work) {
        try {
            return work.get();
        } catch (ApiException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /**
     * Converts a failure to the error for a response, or returns {@link ApiError#NONE} for null. An error always has a
     * message.
     */
    public static ApiError errorOf(@Nullable Throwable failure) {
        if (failure == null) {
            return ApiError.NONE;
        }
        ApiError error = ApiError.fromThrowable(failure);
        // Work is rejected only while the shard closes, which is no fault. In a cluster, ShardHandle then gives the
        // client a retriable error instead.
        if (error.is(Errors.UNKNOWN_SERVER_ERROR)
                && !(Errors.maybeUnwrapException(failure) instanceof RejectedExecutionException)) {
            LOG.error("A request failed unexpectedly.", failure);
        }
        return new ApiError(error.error(), error.messageWithFallback());
    }

    /** The keys that more than one item has. */
    public static <I, K> Set<K> duplicates(Collection<I> items, Function<I, K> key) {
        var seen = new HashSet<K>();
        return items.stream().map(key).filter(each -> !seen.add(each)).collect(Collectors.toSet());
    }

    /** The first item with each key. */
    public static <I, K> Collection<I> distinct(Collection<I> items, Function<I, K> key) {
        var first = new LinkedHashMap<K, I>();
        items.forEach(item -> first.putIfAbsent(key.apply(item), item));
        return first.values();
    }
}
