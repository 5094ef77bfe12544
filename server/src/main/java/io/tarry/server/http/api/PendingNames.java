package io.tarry.server.http.api;

import io.tarry.broker.access.Permissions;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.TimerIds;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.ops.Futures;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/** Reads the parameters by which a request names pending records. Each method throws an {@link HttpError} if they are wrong. */
record PendingNames(ShardServices services, ApiCall call) {
    /**
     * Returns the pending record that the request names by id or by handle, after checking the caller's permission on the topic that the record
     * really belongs to. It is empty if no pending record has the given handle.
     */
    Optional<TimerRef> one(AclOperation operation) {
        call.text("topic").ifPresent(name -> call.permissions().require(operation, ResourceType.TOPIC, name));
        OptionalInt topic = topic();
        Optional<ByteBuffer> id = identifier("id");
        Optional<TimerHandle> handle =
                call.parse("handle", "one from a listing, such as 18-4711", services::parseHandle);
        if (id.isPresent() == handle.isPresent() || (id.isPresent() && topic.isEmpty())) {
            throw HttpError.badRequest("Name the record either by its topic and id, or by its handle.");
        }
        if (call.text("from").isPresent() || call.text("until").isPresent()) {
            throw HttpError.badRequest(
                    "The parameters from and until select among many records. Use them with tag or all.");
        }
        if (id.isPresent()) {
            return Optional.of(new TimerRef.ById(topic.getAsInt(), id.get()));
        }
        var ref = new TimerRef.ByHandle(handle.get());
        Optional<Integer> realTopic = Futures.await(services.broker().timers().topicOf(ref));
        if (topic.isPresent()
                && realTopic.filter(number -> number != topic.getAsInt()).isPresent()) {
            throw HttpError.badRequest("That handle belongs to another topic. Check it, or leave the topic out.");
        }
        return realTopic.flatMap(services::topicName).map(name -> {
            requireOnTopicOfHandle(operation, name);
            return ref;
        });
    }

    /** Handles are easy to guess, so the refusal names the topic only to a caller who may see it. */
    private void requireOnTopicOfHandle(AclOperation operation, String topic) {
        Permissions caller = call.permissions();
        if (!caller.allowOnTopic(operation, topic)) {
            throw caller.refusal(
                    operation,
                    ResourceType.TOPIC,
                    caller.allowOnTopic(AclOperation.DESCRIBE, topic) ? topic : "of that record");
        }
    }

    /** Returns whether the request names a tag or a whole topic, rather than one record. */
    boolean isMany() {
        return call.flag("all") || identifier("tag").isPresent();
    }

    /** Returns the records that the request selects by topic, tag and due time. The caller must have checked the permission. */
    TimerSelection many() {
        Optional<ByteBuffer> tag = identifier("tag");
        if (isMany() && topic().isEmpty()) {
            throw HttpError.badRequest("Give the topic too. A tag, and all, apply within one topic.");
        }
        if (Stream.of(
                                tag.isPresent(),
                                call.flag("all"),
                                identifier("id").isPresent(),
                                call.text("handle").isPresent())
                        .filter(given -> given)
                        .count()
                > 1) {
            throw HttpError.badRequest("Give only one of id, handle, tag and all.");
        }
        return new TimerSelection(
                topic(),
                tag,
                Math.max(call.timeMs("from").orElse(0L), 0),
                call.timeMs("until").orElse(Long.MAX_VALUE));
    }

    OptionalInt topic() {
        return call.text("topic").stream()
                .mapToInt(name -> services.topic(name).number())
                .findFirst();
    }

    /** Reads the parameter {@code id} or {@code tag}. Text is cleaned up as a header's value is, and hexadecimal bytes are taken as they are. */
    Optional<ByteBuffer> identifier(String name) {
        Optional<ByteBuffer> value =
                call.bytes(name).map(bytes -> call.text(name).isPresent() ? TimerIds.normalise(bytes) : bytes);
        if (value.filter(bytes -> !bytes.hasRemaining() || bytes.remaining() > DelayHeaders.MAX_ID_BYTES)
                .isPresent()) {
            throw HttpError.badRequest("%s has 1 to %d bytes."
                    .formatted(name.equals("id") ? "An id" : "A tag", DelayHeaders.MAX_ID_BYTES));
        }
        return value;
    }

    ListCursor listCursor() {
        return call.parse("cursor", "the next of an earlier answer", ListCursor::parse)
                .orElse(ListCursor.START);
    }
}
