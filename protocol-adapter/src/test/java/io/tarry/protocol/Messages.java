package io.tarry.protocol;

import java.nio.ByteBuffer;
import java.util.Random;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Small requests and responses for tests. The transport never looks inside records, so they are just bytes. */
final class Messages {
    private Messages() {}

    static byte[] randomBytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    static ApiVersionsRequestData apiVersions() {
        return new ApiVersionsRequestData().setClientSoftwareName("wire-client").setClientSoftwareVersion("1.0");
    }

    static ProduceRequestData produce(int recordBytes) {
        var topic = new TopicProduceData().setTopicId(Uuid.ONE_UUID);
        topic.partitionData()
                .add(new PartitionProduceData()
                        .setRecords(MemoryRecords.readableRecords(ByteBuffer.wrap(randomBytes(recordBytes)))));
        var request = new ProduceRequestData().setAcks((short) 1);
        request.topicData().add(topic);
        return request;
    }

    static ByteBuffer recordsOf(ProduceRequestData request) {
        return bytesOf(
                request.topicData().iterator().next().partitionData().get(0).records());
    }

    static ByteBuffer bytesOf(BaseRecords records) {
        return ((MemoryRecords) records).buffer();
    }

    static FetchResponseData fetched(BaseRecords... partitions) {
        var topic = new FetchResponseData.FetchableTopicResponse();
        for (BaseRecords records : partitions) {
            topic.partitions().add(new FetchResponseData.PartitionData().setRecords(records));
        }
        var response = new FetchResponseData();
        response.responses().add(topic);
        return response;
    }
}
