package io.tarry.server.http;

import io.tarry.broker.access.Rights;
import java.util.function.Consumer;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/**
 * What a route requires of its caller.
 *
 * @param check throws unless the caller has the right
 */
record Need(boolean login, Consumer<Call> check) {
    static final Need NOTHING = new Need(false, call -> {});
    static final Need LOGIN = new Need(true, call -> {});

    /** The handler asks the call's rights itself, about each thing that it finds. */
    static final Need IN_HANDLER = LOGIN;

    static Need cluster(AclOperation operation) {
        return new Need(true, call -> call.rights().require(operation, ResourceType.CLUSTER, Rights.CLUSTER_NAME));
    }

    static Need topicInPath(AclOperation operation) {
        return new Need(
                true,
                call -> call.rights()
                        .require(operation, ResourceType.TOPIC, call.pathParts().get(0)));
    }

    /** A right on the topic of the query, or without one, a right on the cluster. */
    static Need topicOr(AclOperation onTopic, AclOperation onCluster) {
        return new Need(
                true,
                call -> call.text("topic")
                        .ifPresentOrElse(
                                topic -> call.rights().require(onTopic, ResourceType.TOPIC, topic),
                                () -> cluster(onCluster).check().accept(call)));
    }
}
