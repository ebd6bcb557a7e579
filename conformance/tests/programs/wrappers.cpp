#include <H5Cpp.h>
#include <H5PacketTable.h>

#include <iostream>

using namespace H5;

struct Reading {
    int station;
    double value;
};

int main() {
    Exception::dontPrint();
    CompType record(sizeof(Reading));
    record.insertMember("station", HOFFSET(Reading, station), PredType::NATIVE_INT);
    record.insertMember("value", HOFFSET(Reading, value), PredType::NATIVE_DOUBLE);
    StrType text(PredType::C_S1, H5T_VARIABLE);
    hsize_t two = 2, four = 4, unlimited = H5S_UNLIMITED;
    Reading readings[4] = {{1, 0.5}, {2, 1.5}};
    {
        H5File file("wrapped.h5", H5F_ACC_TRUNC);
        DSetCreatPropList creation;
        creation.setChunk(1, &two);
        creation.setDeflate(4);
        record.commit(file, "reading");
        DataSet data = file.createGroup("group").createDataSet("data", record, DataSpace(1, &two, &unlimited), creation);
        data.extend(&four);
        DataSpace tail = data.getSpace();
        tail.selectHyperslab(H5S_SELECT_SET, &two, &two);
        data.write(readings, record, DataSpace(1, &two), tail);
        data.createAttribute("unit", text, DataSpace()).write(text, std::string("kelvin"));
        FL_PacketTable log(file.getId(), "log", H5T_NATIVE_INT, 8);
        for (int entry : {3, 5, 8}) log.AppendPacket(&entry);
    }
    H5File file("wrapped.h5", H5F_ACC_RDONLY);
    hobj_ref_t reference;
    file.reference(&reference, "group/data");
    DataSet data(file, &reference);
    data.read(readings, data.getCompType());
    std::string unit;
    data.openAttribute("unit").read(text, unit);
    for (Reading reading : readings) std::cout << reading.station << ": " << reading.value << ' ' << unit << '\n';
    for (hsize_t at = 0; at < file.getNumObjs(); at++) std::cout << file.getObjnameByIdx(at) << '\n';
    try {
        file.openDataSet("missing");
    } catch (const Exception &failure) {
        std::cout << failure.getFuncName() << '\n';
    }
}
