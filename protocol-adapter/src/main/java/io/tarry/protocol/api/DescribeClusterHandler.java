package io.tarry.protocol.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.protocol.ApiHandler;
import io.tarry.protocol.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.EndpointType;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes the cluster, which is this one node. */
record DescribeClusterHandler(Broker broker) implements ApiHandler<DescribeClusterRequestData> {
    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_CLUSTER;
    }

    @Override
    public CompletableFuture<DescribeClusterResponseData> handle(Request<DescribeClusterRequestData> request) {
        EndpointType wanted = EndpointType.fromId(request.body().endpointType());
        if (wanted != EndpointType.BROKER) {
            Errors error =
                    wanted == EndpointType.UNKNOWN ? Errors.UNSUPPORTED_ENDPOINT_TYPE : Errors.MISMATCHED_ENDPOINT_TYPE;
            return completedFuture(new DescribeClusterResponseData()
                    .setErrorCode(error.code())
                    .setErrorMessage(
                            "This is a broker's endpoint, and Tarry has no other kind. Use bootstrap.servers."));
        }
        int nodeId = broker.config().nodeId();
        var response = new DescribeClusterResponseData()
                .setClusterId(broker.store().clusterId())
                .setControllerId(nodeId)
                .setClusterAuthorizedOperations(
                        request.body().includeClusterAuthorizedOperations()
                                ? Operations.ON_CLUSTER
                                : Operations.OMITTED);
        response.brokers()
                .add(new DescribeClusterBroker()
                        .setBrokerId(nodeId)
                        .setHost(request.advertisedHost())
                        .setPort(request.advertisedPort()));
        return completedFuture(response);
    }
}
