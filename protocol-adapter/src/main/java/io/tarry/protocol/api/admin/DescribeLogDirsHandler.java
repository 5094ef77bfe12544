package io.tarry.protocol.api.admin;

import io.tarry.broker.Broker;
import io.tarry.broker.topic.Partition;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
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
 * Describes the single data folder, and how much of the log each partition's records take, including its pending
 * timers.
 */
record DescribeLogDirsHandler(Broker broker) implements ApiHandler<DescribeLogDirsRequestData> {
    private static final Logger LOG = LoggerFactory.getLogger(DescribeLogDirsHandler.class);

    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_LOG_DIRS;
    }

    @Override
    public CompletableFuture<DescribeLogDirsResponseData> handle(Request<DescribeLogDirsRequestData> request) {
        return PendingBytes.measure(broker)
                .thenApplyAsync(pending -> answer(request.body(), pending), broker.readers());
    }

    private DescribeLogDirsResponseData answer(DescribeLogDirsRequestData body, PendingBytes pending) {
        Path folder = broker.storeStatus().folder();
        var result = new DescribeLogDirsResult().setLogDir(folder.toString());
        try {
            result.setTotalBytes(broker.env().disk().totalBytes(folder))
                    .setUsableBytes(broker.env().disk().usableBytes(folder));
        } catch (IOException e) {
            LOG.warn("Cannot measure the disk of {}: {}", folder, e.toString());
            result.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code());
        }
        partitionsOf(body)
                .collect(Collectors.groupingBy(
                        partition -> partition.topic().name(),
                        Collectors.mapping(partition -> describe(partition, pending), Collectors.toList())))
                .forEach((name, partitions) -> result.topics()
                        .add(new DescribeLogDirsTopic().setName(name).setPartitions(partitions)));
        return new DescribeLogDirsResponseData().setResults(List.of(result));
    }

    private Stream<Partition> partitionsOf(DescribeLogDirsRequestData body) {
        if (body.topics() == null) {
            return broker.topics().all().stream().flatMap(topic -> topic.partitions().stream());
        }
        return body.topics().stream()
                .flatMap(asked -> Stream.ofNullable(broker.topics().named(asked.topic()))
                        .flatMap(topic -> asked.partitions().stream().map(topic::partition)))
                .filter(Objects::nonNull)
                .distinct();
    }

    private DescribeLogDirsPartition describe(Partition partition, PendingBytes pending) {
        return new DescribeLogDirsPartition()
                .setPartitionIndex(partition.index())
                .setPartitionSize(broker.offsets().sizeBytes(partition) + pending.of(partition));
    }
}
