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

/** The shapes that rows of the {@link AccessTable} take. */
final class AccessRules {
    private AccessRules() {}

    /** Finds a resource's name in a request or in an item of one. See {@link RequiredPermission#isMet} for null. */
    interface Name<T> {
        @Nullable
        String of(T holder);
    }

    /**
     * The handler asks {@link AuthorizedRequest#permissionsOf} itself, because what it does next depends on the answer.
     */
    static <Q extends ApiMessage> AccessRule<Q> inHandler() {
        return (request, next) -> next.handle(request);
    }

    static <Q extends ApiMessage> AccessRule<Q> onCluster(AclOperation operation) {
        return whole(RequiredPermission.cluster(operation), body -> Permissions.CLUSTER_NAME);
    }

    /** The whole request is refused without the right on the one resource that it names. */
    static <Q extends ApiMessage> AccessRule<Q> whole(RequiredPermission required, Name<Q> name) {
        return wholeForAll(required, body -> Stream.ofNullable(name.of(body)));
    }

    /** The same, unless it has the right on all of several. */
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

    /** Each item of a list that lacks the right gets Kafka's standard error, and the handler sees only the others. */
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
                            request.closeConnection(); // With acks=0, that is the only way to refuse.
                            return answer;
                        }
                        A merged = copyOf(cast(answer));
                        answers.apply(cast(refusal))
                                .forEach(each -> answers.apply(merged).add(copyOf(each)));
                        return merged;
                    });
        };
    }

    /** The answer lists only what the right is there for. */
    static <Q extends ApiMessage, A extends ApiMessage, R> AccessRule<Q> listing(
            RequiredPermission required, Function<A, Collection<R>> answers, Name<R> name) {
        return AccessRules.<Q, A>amending((answer, permissions) ->
                answers.apply(answer).removeIf(each -> !required.isMet(permissions, name.of(each))));
    }

    /** Changes a copy of the answer, whose lists can all be changed. */
    static <Q extends ApiMessage, A extends ApiMessage> AccessRule<Q> amending(BiConsumer<A, Permissions> change) {
        return (request, next) -> next.handle(request).thenApply(answer -> {
            A copy = copyOf(cast(answer));
            change.accept(copy, request.permissions());
            return copy;
        });
    }

    /** A copy of a request with other items. The original stays whole, since it may be handled again on the worker. */
    static <Q extends ApiMessage, I> Q with(Q body, Function<Q, Collection<I>> items, List<I> chosen) {
        Q copy = copyOf(body);
        items.apply(copy).clear();
        chosen.forEach(item -> items.apply(copy).add(copyOf(item)));
        return copy;
    }

    /** An item of one of Kafka's keyed collections can be in only one at a time. Records are shared, not copied. */
    @SuppressWarnings("unchecked")
    private static <T> T copyOf(T item) {
        return item instanceof org.apache.kafka.common.protocol.Message message ? (T) message.duplicate() : item;
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // A row names the answer of its own API.
    private static <A extends ApiMessage> A cast(ApiMessage answer) {
        return (A) answer;
    }
}
