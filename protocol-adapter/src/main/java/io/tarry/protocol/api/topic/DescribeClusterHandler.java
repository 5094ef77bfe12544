package io.tarry.protocol.api.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.Broker;
import io.tarry.protocol.api.support.AuthorizedOperations;
import io.tarry.protocol.api.support.ClusterView;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.EndpointType;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Describes the nodes that serve the client's listener. */
public record DescribeClusterHandler(Broker broker) implements ApiHandler<DescribeClusterRequestData> {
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
        ClusterView cluster = ClusterView.of(broker, request);
        var response = new DescribeClusterResponseData()
                .setClusterId(broker.storeStatus().clusterId())
                .setControllerId(cluster.controller().id())
                .setClusterAuthorizedOperations(
                        request.body().includeClusterAuthorizedOperations()
                                ? AuthorizedOperations.onCluster(request)
                                : AuthorizedOperations.OMITTED);
        cluster.brokers()
                .forEach(node -> response.brokers()
                        .add(new DescribeClusterBroker()
                                .setBrokerId(node.id())
                                .setHost(node.host())
                                .setPort(node.port())
                                .setRack(node.rack())));
        return completedFuture(response);
    }
}
