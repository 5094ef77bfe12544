package io.tarry.protocol.api.access;

import io.tarry.broker.access.Permissions;
import io.tarry.protocol.api.support.AuthorizedRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/** Factory methods for the common kinds of rule in the {@link AccessTable}. */
final class AccessRules {
    private AccessRules() {}

    /**
     * Gets a resource's name from a request, or from one item of a request. See {@link RequiredPermission#isMet} for
     * the meaning of null.
     */
    interface Name<T> {
        @Nullable
        String of(T holder);
    }

    /**
     * A rule that checks nothing. The handler checks {@link AuthorizedRequest#permissionsOf} itself, because its
     * behaviour depends on the result.
     */
    static <Q extends ApiMessage> AccessRule<Q> inHandler() {
        return (request, next) -> next.handle(request);
    }

    static <Q extends ApiMessage> AccessRule<Q> onCluster(AclOperation operation) {
        return whole(RequiredPermission.cluster(operation), body -> Permissions.CLUSTER_NAME);
    }

    /** Refuses the whole request unless the client has the permission on the one resource that it names. */
    static <Q extends ApiMessage> AccessRule<Q> whole(RequiredPermission required, Name<Q> name) {
        return wholeForAll(required, body -> Stream.ofNullable(name.of(body)));
    }

    /** Refuses the whole request unless the client has the permission on every resource that it names. */
    static <Q extends ApiMessage> AccessRule<Q> wholeForAll(
            RequiredPermission required, Function<Q, Stream<String>> names) {
        return (request, next) -> {
            names.apply(request.body())
                    .filter(name -> !required.isMet(request.permissions(), name))
                    .findFirst()
                    .ifPresent(name -> {
                        throw required.refusal(request.permissions(), name);
                    });
            return next.handle(request);
        };
    }

    /**
     * Checks each item of a list in the request. Unauthorized items get Kafka's standard error, and the handler sees
     * only the others.
     */
    static <Q extends ApiMessage, I, A extends ApiMessage, R> AccessRule<Q> each(
            RequiredPermission required,
            Function<Q, Collection<I>> items,
            Name<I> name,
            Function<A, Collection<R>> answers) {
        return (request, next) -> {
            var allowed = new ArrayList<I>();
            var refused = new ArrayList<I>();
            for (I item : items.apply(request.body())) {
                (required.isMet(request.permissions(), name.of(item)) ? allowed : refused).add(item);
            }
            if (refused.isEmpty()) {
                return next.handle(request);
            }
            ApiMessage refusal = request.withBody(with(request.body(), items, refused))
                    .errorResponse(required.refusalOfSeveral(request.permissions()));
            return next.handle(request.withBody(with(request.body(), items, allowed)))
                    .thenApply(answer -> {
                        if (refusal == null) {
                            // With acks=0 there is no response, so closing is the only way to refuse.
                            request.closeConnection();
                            return answer;
                        }
                        A merged = copyOf(cast(answer));
                        answers.apply(cast(refusal))
                                .forEach(each -> answers.apply(merged).add(copyOf(each)));
                        return merged;
                    });
        };
    }

    /** Removes the items for which the client lacks the permission from a list in the response. */
    static <Q extends ApiMessage, A extends ApiMessage, R> AccessRule<Q> listing(
            RequiredPermission required, Function<A, Collection<R>> answers, Name<R> name) {
        return AccessRules.<Q, A>amending((answer, permissions) ->
                answers.apply(answer).removeIf(each -> !required.isMet(permissions, name.of(each))));
    }

    /** Applies a change to a copy of the response. Unlike the original's, the copy's lists are all mutable. */
    static <Q extends ApiMessage, A extends ApiMessage> AccessRule<Q> amending(BiConsumer<A, Permissions> change) {
        return (request, next) -> next.handle(request).thenApply(answer -> {
            A copy = copyOf(cast(answer));
            change.accept(copy, request.permissions());
            return copy;
        });
    }

    /**
     * Returns a copy of a request with other items. The original is left unchanged, since it may be handled again on
     * the worker thread.
     */
    static <Q extends ApiMessage, I> Q with(Q body, Function<Q, Collection<I>> items, List<I> chosen) {
        Q copy = copyOf(body);
        items.apply(copy).clear();
        chosen.forEach(item -> items.apply(copy).add(copyOf(item)));
        return copy;
    }

    /**
     * Copies an item, because an element of one of Kafka's keyed collections can be in only one collection at a time.
     * Record batches are shared, not copied.
     */
    @SuppressWarnings("unchecked")
    private static <T> T copyOf(T item) {
        return item instanceof org.apache.kafka.common.protocol.Message message ? (T) message.duplicate() : item;
    }

    // Each rule names the response class of its own API.
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private static <A extends ApiMessage> A cast(ApiMessage answer) {
        return (A) answer;
    }
}
