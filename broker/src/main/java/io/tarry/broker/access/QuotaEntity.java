package io.tarry.broker.access;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.errors.InvalidRequestException;

/**
 * The subject of a quota: a user, a client id, or both. Each part is a specific name, the default for all names, or
 * absent.
 *
 * @param parts the names by Kafka's entity type. An empty value means the default.
 */
public record QuotaEntity(Map<String, Optional<String>> parts) {
    public static final String USER = "user";
    public static final String CLIENT_ID = "client-id";

    public QuotaEntity {
        parts = Map.copyOf(parts);
    }

    /** Throws unless Tarry supports quotas for this entity. */
    void check() {
        if (parts.isEmpty()) {
            throw new InvalidRequestException("Name a user, a client id or both.");
        }
        parts.keySet().forEach(QuotaEntity::checkType);
        parts.values().forEach(name -> name.ifPresent(AccessControl::checkName));
    }

    public static void checkType(String type) {
        if (!type.equals(USER) && !type.equals(CLIENT_ID)) {
            throw new InvalidRequestException("Tarry has quotas only for the entity types user and client-id.");
        }
    }

    /**
     * The entities whose quota could apply to a client, in Kafka's order of precedence. The first entity that has a
     * quota applies.
     */
    static List<QuotaEntity> candidatesFor(String user, String clientId) {
        List<Optional<String>> clients = List.of(Optional.of(clientId), Optional.empty());
        var candidates = new ArrayList<QuotaEntity>();
        for (Optional<String> someUser : List.of(Optional.of(user), Optional.<String>empty())) {
            clients.forEach(client -> candidates.add(new QuotaEntity(Map.of(USER, someUser, CLIENT_ID, client))));
            candidates.add(new QuotaEntity(Map.of(USER, someUser)));
        }
        clients.forEach(client -> candidates.add(new QuotaEntity(Map.of(CLIENT_ID, client))));
        return candidates;
    }
}
