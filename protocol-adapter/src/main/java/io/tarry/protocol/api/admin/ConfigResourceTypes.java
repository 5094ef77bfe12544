package io.tarry.protocol.api.admin;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.SettingChange;
import io.tarry.protocol.api.support.Responses;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.requests.ApiError;

/** Every kind of resource that has settings, looked up by its type code in the protocol. */
record ConfigResourceTypes(List<ConfigurableResources> kinds) {
    /** Limited because each resource can add a lot to the response, or occupy the writer thread for a moment. */
    private static final int MAX_IN_REQUEST = 10_000;

    /**
     * The changes that a request makes to one resource. They are parsed only if the request names the resource just
     * once.
     */
    record Edit(byte type, String name, Supplier<List<SettingChange>> changes) {
        String key() {
            return type + ":" + name;
        }
    }

    /** The result of an edit. */
    record Outcome(Edit edit, ApiError error) {}

    static void checkCount(Collection<?> resources) {
        if (resources.size() > MAX_IN_REQUEST) {
            throw new InvalidRequestException("Name at most " + MAX_IN_REQUEST + " resources in one request.");
        }
    }

    ConfigurableResources kind(byte type) {
        return kinds.stream()
                .filter(kind -> kind.type().id() == type)
                .findFirst()
                .orElseThrow(() ->
                        new InvalidRequestException("Tarry has no settings of type " + ConfigResource.Type.forId(type)
                                + ". Ask for those of a topic, a group, the broker or its loggers."));
    }

    /**
     * Applies each edit independently. With {@code replace}, a resource loses the settings that its edit does not
     * mention.
     */
    CompletableFuture<List<Outcome>> alter(List<Edit> edits, boolean replace, boolean validateOnly) {
        checkCount(edits);
        Set<String> duplicates = Responses.duplicates(edits, Edit::key);
        return Responses.forEach(
                edits,
                edit -> Responses.attempt(() -> {
                            if (duplicates.contains(edit.key())) {
                                throw new InvalidRequestException("The request names this resource more than once.");
                            }
                            return alter(edit, replace, validateOnly);
                        })
                        .handle((done, failure) -> new Outcome(edit, Responses.errorOf(failure))));
    }

    private CompletableFuture<?> alter(Edit edit, boolean replace, boolean validateOnly) {
        List<SettingChange> changes = edit.changes().get();
        SettingChange.check(changes);
        ConfigurableResources kind = kind(edit.type());
        if (replace && kind.type() == ConfigResource.Type.BROKER_LOGGER) {
            throw new InvalidRequestException(
                    "Log levels can only be changed one by one. Use IncrementalAlterConfigs.");
        }
        return kind.alter(
                edit.name(),
                present -> SettingChange.apply(changes, replace ? Map.of() : present, kind.definition()),
                validateOnly);
    }
}
