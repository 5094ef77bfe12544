package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Partition;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Describes the folder of each shard on this node, and how much of its log each partition's records take, including its pending
 * timers.
 */
record DescribeLogDirsHandler(Broker broker) implements ApiHandler<DescribeLogDirsRequestData> {
    private static final Logger LOG = LoggerFactory.getLogger(DescribeLogDirsHandler.class);

    private static final int OTHER_SHARD_SECONDS = 20;

    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_LOG_DIRS;
    }

    @Override
    public CompletableFuture<DescribeLogDirsResponseData> handle(Request<DescribeLogDirsRequestData> request) {
        List<Broker> shards = IntStream.range(
                        0, broker.sharding().directory().layout().shardCount())
                .mapToObj(broker.router()::local)
                .filter(Objects::nonNull)
                .toList();
        return Responses.forEach(shards, shard -> describe(shard, request.body()))
                .thenApply(results -> new DescribeLogDirsResponseData().setResults(results));
    }

    /** Another shard may close at any moment, and then never answers. */
    private CompletableFuture<DescribeLogDirsResult> describe(Broker shard, DescribeLogDirsRequestData body) {
        CompletableFuture<DescribeLogDirsResult> result =
                PendingBytes.measure(shard).thenApplyAsync(pending -> answer(shard, body, pending), shard.readers());
        return shard.equals(broker)
                ? result
                : result.orTimeout(OTHER_SHARD_SECONDS, TimeUnit.SECONDS).exceptionally(failure -> {
                    LOG.warn(
                            "Cannot measure shard {}, which may have just closed: {}",
                            shard.sharding().number(),
                            failure.toString());
                    return new DescribeLogDirsResult()
                            .setLogDir(shard.storeStatus().folder().toString())
                            .setErrorCode(Errors.KAFKA_STORAGE_ERROR.code());
                });
    }

    private static DescribeLogDirsResult answer(Broker broker, DescribeLogDirsRequestData body, PendingBytes pending) {
        Path folder = broker.storeStatus().folder();
        var result = new DescribeLogDirsResult().setLogDir(folder.toString());
        try {
            result.setTotalBytes(broker.env().disk().totalBytes(folder))
                    .setUsableBytes(broker.env().disk().usableBytes(folder));
        } catch (IOException e) {
            LOG.warn("Cannot measure the disk of {}: {}", folder, e.toString());
            result.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code());
        }
        partitionsOf(broker, body)
                .filter(Partition::isLocal)
                .collect(Collectors.groupingBy(
                        partition -> partition.topic().name(),
                        Collectors.mapping(partition -> describe(broker, partition, pending), Collectors.toList())))
                .forEach((name, partitions) -> result.topics()
                        .add(new DescribeLogDirsTopic().setName(name).setPartitions(partitions)));
        return result;
    }

    private static Stream<Partition> partitionsOf(Broker broker, DescribeLogDirsRequestData body) {
        if (body.topics() == null) {
            return broker.topics().all().stream().flatMap(topic -> topic.partitions().stream());
        }
        return body.topics().stream()
                .flatMap(asked -> Stream.ofNullable(broker.topics().named(asked.topic()))
                        .flatMap(topic -> asked.partitions().stream().map(topic::partition)))
                .filter(Objects::nonNull)
                .distinct();
    }

    private static DescribeLogDirsPartition describe(Broker broker, Partition partition, PendingBytes pending) {
        return new DescribeLogDirsPartition()
                .setPartitionIndex(partition.index())
                .setPartitionSize(broker.offsets().sizeBytes(partition) + pending.of(partition));
    }
}
