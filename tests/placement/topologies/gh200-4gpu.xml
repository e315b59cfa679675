<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff" complete_cpuset="0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff" allowed_cpuset="0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff,0xffffffff" nodeset="0x0000000f,0xffffffff" complete_nodeset="0x0000000f,0xffffffff" allowed_nodeset="0x0000000f,0xffffffff" gp_index="1">
    <info name="Backend" value="Linux"/>
    <info name="hwlocVersion" value="2.9.0"/>
    <info name="ProcessName" value="lstopo-no-graphics"/>
    <object type="Package" os_index="0" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="3">
      <object type="NUMANode" os_index="0" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000001" complete_nodeset="0x00000001" gp_index="586" local_memory="124928000000">
        <page_type size="4096" count="30500000"/>
      </object>
      <object type="NUMANode" os_index="4" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000010" complete_nodeset="0x00000010" gp_index="590" subtype="GPUMemory" local_memory="99328000000">
        <page_type size="4096" count="24250000"/>
        <info name="PCIBusID" value="0009:01:00.0"/>
      </object>
      <object type="NUMANode" os_index="5" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000020" complete_nodeset="0x00000020" gp_index="591">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="6" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000040" complete_nodeset="0x00000040" gp_index="592">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="7" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000080" complete_nodeset="0x00000080" gp_index="593">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="8" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000100" complete_nodeset="0x00000100" gp_index="594">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="9" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000200" complete_nodeset="0x00000200" gp_index="595">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="10" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000400" complete_nodeset="0x00000400" gp_index="596">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="11" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000800" complete_nodeset="0x00000800" gp_index="597">
        <page_type size="4096" count="0"/>
      </object>
      <object type="L3Cache" cpuset="0x000000ff,0xffffffff,0xffffffff" complete_cpuset="0x000000ff,0xffffffff,0xffffffff" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="5" cache_size="119537664" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
        <object type="Core" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="2">
          <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="4"/>
        </object>
        <object type="Core" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="6">
          <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="7"/>
        </object>
        <object type="Core" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="8">
          <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="9"/>
        </object>
        <object type="Core" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="10">
          <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="11"/>
        </object>
        <object type="Core" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="12">
          <object type="PU" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="13"/>
        </object>
        <object type="Core" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="14">
          <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="15"/>
        </object>
        <object type="Core" os_index="6" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="16">
          <object type="PU" os_index="6" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="17"/>
        </object>
        <object type="Core" os_index="7" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="18">
          <object type="PU" os_index="7" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="19"/>
        </object>
        <object type="Core" os_index="8" cpuset="0x00000100" complete_cpuset="0x00000100" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="20">
          <object type="PU" os_index="8" cpuset="0x00000100" complete_cpuset="0x00000100" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="21"/>
        </object>
        <object type="Core" os_index="9" cpuset="0x00000200" complete_cpuset="0x00000200" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="22">
          <object type="PU" os_index="9" cpuset="0x00000200" complete_cpuset="0x00000200" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="23"/>
        </object>
        <object type="Core" os_index="10" cpuset="0x00000400" complete_cpuset="0x00000400" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="24">
          <object type="PU" os_index="10" cpuset="0x00000400" complete_cpuset="0x00000400" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="25"/>
        </object>
        <object type="Core" os_index="11" cpuset="0x00000800" complete_cpuset="0x00000800" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="26">
          <object type="PU" os_index="11" cpuset="0x00000800" complete_cpuset="0x00000800" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="27"/>
        </object>
        <object type="Core" os_index="12" cpuset="0x00001000" complete_cpuset="0x00001000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="28">
          <object type="PU" os_index="12" cpuset="0x00001000" complete_cpuset="0x00001000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="29"/>
        </object>
        <object type="Core" os_index="13" cpuset="0x00002000" complete_cpuset="0x00002000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="30">
          <object type="PU" os_index="13" cpuset="0x00002000" complete_cpuset="0x00002000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="31"/>
        </object>
        <object type="Core" os_index="14" cpuset="0x00004000" complete_cpuset="0x00004000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="32">
          <object type="PU" os_index="14" cpuset="0x00004000" complete_cpuset="0x00004000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="33"/>
        </object>
        <object type="Core" os_index="15" cpuset="0x00008000" complete_cpuset="0x00008000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="34">
          <object type="PU" os_index="15" cpuset="0x00008000" complete_cpuset="0x00008000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="35"/>
        </object>
        <object type="Core" os_index="16" cpuset="0x00010000" complete_cpuset="0x00010000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="36">
          <object type="PU" os_index="16" cpuset="0x00010000" complete_cpuset="0x00010000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="37"/>
        </object>
        <object type="Core" os_index="17" cpuset="0x00020000" complete_cpuset="0x00020000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="38">
          <object type="PU" os_index="17" cpuset="0x00020000" complete_cpuset="0x00020000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="39"/>
        </object>
        <object type="Core" os_index="18" cpuset="0x00040000" complete_cpuset="0x00040000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="40">
          <object type="PU" os_index="18" cpuset="0x00040000" complete_cpuset="0x00040000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="41"/>
        </object>
        <object type="Core" os_index="19" cpuset="0x00080000" complete_cpuset="0x00080000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="42">
          <object type="PU" os_index="19" cpuset="0x00080000" complete_cpuset="0x00080000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="43"/>
        </object>
        <object type="Core" os_index="20" cpuset="0x00100000" complete_cpuset="0x00100000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="44">
          <object type="PU" os_index="20" cpuset="0x00100000" complete_cpuset="0x00100000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="45"/>
        </object>
        <object type="Core" os_index="21" cpuset="0x00200000" complete_cpuset="0x00200000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="46">
          <object type="PU" os_index="21" cpuset="0x00200000" complete_cpuset="0x00200000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="47"/>
        </object>
        <object type="Core" os_index="22" cpuset="0x00400000" complete_cpuset="0x00400000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="48">
          <object type="PU" os_index="22" cpuset="0x00400000" complete_cpuset="0x00400000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="49"/>
        </object>
        <object type="Core" os_index="23" cpuset="0x00800000" complete_cpuset="0x00800000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="50">
          <object type="PU" os_index="23" cpuset="0x00800000" complete_cpuset="0x00800000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="51"/>
        </object>
        <object type="Core" os_index="24" cpuset="0x01000000" complete_cpuset="0x01000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="52">
          <object type="PU" os_index="24" cpuset="0x01000000" complete_cpuset="0x01000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="53"/>
        </object>
        <object type="Core" os_index="25" cpuset="0x02000000" complete_cpuset="0x02000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="54">
          <object type="PU" os_index="25" cpuset="0x02000000" complete_cpuset="0x02000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="55"/>
        </object>
        <object type="Core" os_index="26" cpuset="0x04000000" complete_cpuset="0x04000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="56">
          <object type="PU" os_index="26" cpuset="0x04000000" complete_cpuset="0x04000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="57"/>
        </object>
        <object type="Core" os_index="27" cpuset="0x08000000" complete_cpuset="0x08000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="58">
          <object type="PU" os_index="27" cpuset="0x08000000" complete_cpuset="0x08000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="59"/>
        </object>
        <object type="Core" os_index="28" cpuset="0x10000000" complete_cpuset="0x10000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="60">
          <object type="PU" os_index="28" cpuset="0x10000000" complete_cpuset="0x10000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="61"/>
        </object>
        <object type="Core" os_index="29" cpuset="0x20000000" complete_cpuset="0x20000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="62">
          <object type="PU" os_index="29" cpuset="0x20000000" complete_cpuset="0x20000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="63"/>
        </object>
        <object type="Core" os_index="30" cpuset="0x40000000" complete_cpuset="0x40000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="64">
          <object type="PU" os_index="30" cpuset="0x40000000" complete_cpuset="0x40000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="65"/>
        </object>
        <object type="Core" os_index="31" cpuset="0x80000000" complete_cpuset="0x80000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="66">
          <object type="PU" os_index="31" cpuset="0x80000000" complete_cpuset="0x80000000" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="67"/>
        </object>
        <object type="Core" os_index="32" cpuset="0x00000001,0x0" complete_cpuset="0x00000001,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="68">
          <object type="PU" os_index="32" cpuset="0x00000001,0x0" complete_cpuset="0x00000001,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="69"/>
        </object>
        <object type="Core" os_index="33" cpuset="0x00000002,0x0" complete_cpuset="0x00000002,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="70">
          <object type="PU" os_index="33" cpuset="0x00000002,0x0" complete_cpuset="0x00000002,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="71"/>
        </object>
        <object type="Core" os_index="34" cpuset="0x00000004,0x0" complete_cpuset="0x00000004,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="72">
          <object type="PU" os_index="34" cpuset="0x00000004,0x0" complete_cpuset="0x00000004,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="73"/>
        </object>
        <object type="Core" os_index="35" cpuset="0x00000008,0x0" complete_cpuset="0x00000008,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="74">
          <object type="PU" os_index="35" cpuset="0x00000008,0x0" complete_cpuset="0x00000008,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="75"/>
        </object>
        <object type="Core" os_index="36" cpuset="0x00000010,0x0" complete_cpuset="0x00000010,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="76">
          <object type="PU" os_index="36" cpuset="0x00000010,0x0" complete_cpuset="0x00000010,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="77"/>
        </object>
        <object type="Core" os_index="37" cpuset="0x00000020,0x0" complete_cpuset="0x00000020,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="78">
          <object type="PU" os_index="37" cpuset="0x00000020,0x0" complete_cpuset="0x00000020,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="79"/>
        </object>
        <object type="Core" os_index="38" cpuset="0x00000040,0x0" complete_cpuset="0x00000040,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="80">
          <object type="PU" os_index="38" cpuset="0x00000040,0x0" complete_cpuset="0x00000040,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="81"/>
        </object>
        <object type="Core" os_index="39" cpuset="0x00000080,0x0" complete_cpuset="0x00000080,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="82">
          <object type="PU" os_index="39" cpuset="0x00000080,0x0" complete_cpuset="0x00000080,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="83"/>
        </object>
        <object type="Core" os_index="40" cpuset="0x00000100,0x0" complete_cpuset="0x00000100,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="84">
          <object type="PU" os_index="40" cpuset="0x00000100,0x0" complete_cpuset="0x00000100,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="85"/>
        </object>
        <object type="Core" os_index="41" cpuset="0x00000200,0x0" complete_cpuset="0x00000200,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="86">
          <object type="PU" os_index="41" cpuset="0x00000200,0x0" complete_cpuset="0x00000200,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="87"/>
        </object>
        <object type="Core" os_index="42" cpuset="0x00000400,0x0" complete_cpuset="0x00000400,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="88">
          <object type="PU" os_index="42" cpuset="0x00000400,0x0" complete_cpuset="0x00000400,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="89"/>
        </object>
        <object type="Core" os_index="43" cpuset="0x00000800,0x0" complete_cpuset="0x00000800,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="90">
          <object type="PU" os_index="43" cpuset="0x00000800,0x0" complete_cpuset="0x00000800,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="91"/>
        </object>
        <object type="Core" os_index="44" cpuset="0x00001000,0x0" complete_cpuset="0x00001000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="92">
          <object type="PU" os_index="44" cpuset="0x00001000,0x0" complete_cpuset="0x00001000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="93"/>
        </object>
        <object type="Core" os_index="45" cpuset="0x00002000,0x0" complete_cpuset="0x00002000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="94">
          <object type="PU" os_index="45" cpuset="0x00002000,0x0" complete_cpuset="0x00002000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="95"/>
        </object>
        <object type="Core" os_index="46" cpuset="0x00004000,0x0" complete_cpuset="0x00004000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="96">
          <object type="PU" os_index="46" cpuset="0x00004000,0x0" complete_cpuset="0x00004000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="97"/>
        </object>
        <object type="Core" os_index="47" cpuset="0x00008000,0x0" complete_cpuset="0x00008000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="98">
          <object type="PU" os_index="47" cpuset="0x00008000,0x0" complete_cpuset="0x00008000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="99"/>
        </object>
        <object type="Core" os_index="48" cpuset="0x00010000,0x0" complete_cpuset="0x00010000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="100">
          <object type="PU" os_index="48" cpuset="0x00010000,0x0" complete_cpuset="0x00010000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="101"/>
        </object>
        <object type="Core" os_index="49" cpuset="0x00020000,0x0" complete_cpuset="0x00020000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="102">
          <object type="PU" os_index="49" cpuset="0x00020000,0x0" complete_cpuset="0x00020000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="103"/>
        </object>
        <object type="Core" os_index="50" cpuset="0x00040000,0x0" complete_cpuset="0x00040000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="104">
          <object type="PU" os_index="50" cpuset="0x00040000,0x0" complete_cpuset="0x00040000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="105"/>
        </object>
        <object type="Core" os_index="51" cpuset="0x00080000,0x0" complete_cpuset="0x00080000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="106">
          <object type="PU" os_index="51" cpuset="0x00080000,0x0" complete_cpuset="0x00080000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="107"/>
        </object>
        <object type="Core" os_index="52" cpuset="0x00100000,0x0" complete_cpuset="0x00100000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="108">
          <object type="PU" os_index="52" cpuset="0x00100000,0x0" complete_cpuset="0x00100000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="109"/>
        </object>
        <object type="Core" os_index="53" cpuset="0x00200000,0x0" complete_cpuset="0x00200000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="110">
          <object type="PU" os_index="53" cpuset="0x00200000,0x0" complete_cpuset="0x00200000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="111"/>
        </object>
        <object type="Core" os_index="54" cpuset="0x00400000,0x0" complete_cpuset="0x00400000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="112">
          <object type="PU" os_index="54" cpuset="0x00400000,0x0" complete_cpuset="0x00400000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="113"/>
        </object>
        <object type="Core" os_index="55" cpuset="0x00800000,0x0" complete_cpuset="0x00800000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="114">
          <object type="PU" os_index="55" cpuset="0x00800000,0x0" complete_cpuset="0x00800000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="115"/>
        </object>
        <object type="Core" os_index="56" cpuset="0x01000000,0x0" complete_cpuset="0x01000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="116">
          <object type="PU" os_index="56" cpuset="0x01000000,0x0" complete_cpuset="0x01000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="117"/>
        </object>
        <object type="Core" os_index="57" cpuset="0x02000000,0x0" complete_cpuset="0x02000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="118">
          <object type="PU" os_index="57" cpuset="0x02000000,0x0" complete_cpuset="0x02000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="119"/>
        </object>
        <object type="Core" os_index="58" cpuset="0x04000000,0x0" complete_cpuset="0x04000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="120">
          <object type="PU" os_index="58" cpuset="0x04000000,0x0" complete_cpuset="0x04000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="121"/>
        </object>
        <object type="Core" os_index="59" cpuset="0x08000000,0x0" complete_cpuset="0x08000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="122">
          <object type="PU" os_index="59" cpuset="0x08000000,0x0" complete_cpuset="0x08000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="123"/>
        </object>
        <object type="Core" os_index="60" cpuset="0x10000000,0x0" complete_cpuset="0x10000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="124">
          <object type="PU" os_index="60" cpuset="0x10000000,0x0" complete_cpuset="0x10000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="125"/>
        </object>
        <object type="Core" os_index="61" cpuset="0x20000000,0x0" complete_cpuset="0x20000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="126">
          <object type="PU" os_index="61" cpuset="0x20000000,0x0" complete_cpuset="0x20000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="127"/>
        </object>
        <object type="Core" os_index="62" cpuset="0x40000000,0x0" complete_cpuset="0x40000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="128">
          <object type="PU" os_index="62" cpuset="0x40000000,0x0" complete_cpuset="0x40000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="129"/>
        </object>
        <object type="Core" os_index="63" cpuset="0x80000000,0x0" complete_cpuset="0x80000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="130">
          <object type="PU" os_index="63" cpuset="0x80000000,0x0" complete_cpuset="0x80000000,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="131"/>
        </object>
        <object type="Core" os_index="64" cpuset="0x00000001,,0x0" complete_cpuset="0x00000001,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="132">
          <object type="PU" os_index="64" cpuset="0x00000001,,0x0" complete_cpuset="0x00000001,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="133"/>
        </object>
        <object type="Core" os_index="65" cpuset="0x00000002,,0x0" complete_cpuset="0x00000002,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="134">
          <object type="PU" os_index="65" cpuset="0x00000002,,0x0" complete_cpuset="0x00000002,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="135"/>
        </object>
        <object type="Core" os_index="66" cpuset="0x00000004,,0x0" complete_cpuset="0x00000004,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="136">
          <object type="PU" os_index="66" cpuset="0x00000004,,0x0" complete_cpuset="0x00000004,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="137"/>
        </object>
        <object type="Core" os_index="67" cpuset="0x00000008,,0x0" complete_cpuset="0x00000008,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="138">
          <object type="PU" os_index="67" cpuset="0x00000008,,0x0" complete_cpuset="0x00000008,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="139"/>
        </object>
        <object type="Core" os_index="68" cpuset="0x00000010,,0x0" complete_cpuset="0x00000010,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="140">
          <object type="PU" os_index="68" cpuset="0x00000010,,0x0" complete_cpuset="0x00000010,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="141"/>
        </object>
        <object type="Core" os_index="69" cpuset="0x00000020,,0x0" complete_cpuset="0x00000020,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="142">
          <object type="PU" os_index="69" cpuset="0x00000020,,0x0" complete_cpuset="0x00000020,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="143"/>
        </object>
        <object type="Core" os_index="70" cpuset="0x00000040,,0x0" complete_cpuset="0x00000040,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="144">
          <object type="PU" os_index="70" cpuset="0x00000040,,0x0" complete_cpuset="0x00000040,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="145"/>
        </object>
        <object type="Core" os_index="71" cpuset="0x00000080,,0x0" complete_cpuset="0x00000080,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="146">
          <object type="PU" os_index="71" cpuset="0x00000080,,0x0" complete_cpuset="0x00000080,,0x0" nodeset="0x00000ff1" complete_nodeset="0x00000ff1" gp_index="147"/>
        </object>
      </object>
      <object type="Bridge" gp_index="634" bridge_type="0-1" depth="0" bridge_pci="0000:[01-01]">
        <object type="PCIDev" gp_index="632" pci_busid="0000:01:00.0" pci_type="0200 [17db:0501] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
      <object type="Bridge" gp_index="635" bridge_type="0-1" depth="0" bridge_pci="0009:[01-01]">
        <object type="PCIDev" gp_index="633" pci_busid="0009:01:00.0" pci_type="0302 [10de:2342] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="149">
      <object type="NUMANode" os_index="1" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00000002" complete_nodeset="0x00000002" gp_index="587" local_memory="124928000000">
        <page_type size="4096" count="30500000"/>
      </object>
      <object type="NUMANode" os_index="12" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00001000" complete_nodeset="0x00001000" gp_index="598" subtype="GPUMemory" local_memory="99328000000">
        <page_type size="4096" count="24250000"/>
        <info name="PCIBusID" value="0019:01:00.0"/>
      </object>
      <object type="NUMANode" os_index="13" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00002000" complete_nodeset="0x00002000" gp_index="599">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="14" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00004000" complete_nodeset="0x00004000" gp_index="600">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="15" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00008000" complete_nodeset="0x00008000" gp_index="601">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="16" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00010000" complete_nodeset="0x00010000" gp_index="602">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="17" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00020000" complete_nodeset="0x00020000" gp_index="603">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="18" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00040000" complete_nodeset="0x00040000" gp_index="604">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="19" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x00080000" complete_nodeset="0x00080000" gp_index="605">
        <page_type size="4096" count="0"/>
      </object>
      <object type="L3Cache" cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" complete_cpuset="0x0000ffff,0xffffffff,0xffffff00,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="151" cache_size="119537664" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
        <object type="Core" os_index="72" cpuset="0x00000100,,0x0" complete_cpuset="0x00000100,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="148">
          <object type="PU" os_index="72" cpuset="0x00000100,,0x0" complete_cpuset="0x00000100,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="150"/>
        </object>
        <object type="Core" os_index="73" cpuset="0x00000200,,0x0" complete_cpuset="0x00000200,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="152">
          <object type="PU" os_index="73" cpuset="0x00000200,,0x0" complete_cpuset="0x00000200,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="153"/>
        </object>
        <object type="Core" os_index="74" cpuset="0x00000400,,0x0" complete_cpuset="0x00000400,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="154">
          <object type="PU" os_index="74" cpuset="0x00000400,,0x0" complete_cpuset="0x00000400,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="155"/>
        </object>
        <object type="Core" os_index="75" cpuset="0x00000800,,0x0" complete_cpuset="0x00000800,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="156">
          <object type="PU" os_index="75" cpuset="0x00000800,,0x0" complete_cpuset="0x00000800,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="157"/>
        </object>
        <object type="Core" os_index="76" cpuset="0x00001000,,0x0" complete_cpuset="0x00001000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="158">
          <object type="PU" os_index="76" cpuset="0x00001000,,0x0" complete_cpuset="0x00001000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="159"/>
        </object>
        <object type="Core" os_index="77" cpuset="0x00002000,,0x0" complete_cpuset="0x00002000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="160">
          <object type="PU" os_index="77" cpuset="0x00002000,,0x0" complete_cpuset="0x00002000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="161"/>
        </object>
        <object type="Core" os_index="78" cpuset="0x00004000,,0x0" complete_cpuset="0x00004000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="162">
          <object type="PU" os_index="78" cpuset="0x00004000,,0x0" complete_cpuset="0x00004000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="163"/>
        </object>
        <object type="Core" os_index="79" cpuset="0x00008000,,0x0" complete_cpuset="0x00008000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="164">
          <object type="PU" os_index="79" cpuset="0x00008000,,0x0" complete_cpuset="0x00008000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="165"/>
        </object>
        <object type="Core" os_index="80" cpuset="0x00010000,,0x0" complete_cpuset="0x00010000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="166">
          <object type="PU" os_index="80" cpuset="0x00010000,,0x0" complete_cpuset="0x00010000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="167"/>
        </object>
        <object type="Core" os_index="81" cpuset="0x00020000,,0x0" complete_cpuset="0x00020000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="168">
          <object type="PU" os_index="81" cpuset="0x00020000,,0x0" complete_cpuset="0x00020000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="169"/>
        </object>
        <object type="Core" os_index="82" cpuset="0x00040000,,0x0" complete_cpuset="0x00040000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="170">
          <object type="PU" os_index="82" cpuset="0x00040000,,0x0" complete_cpuset="0x00040000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="171"/>
        </object>
        <object type="Core" os_index="83" cpuset="0x00080000,,0x0" complete_cpuset="0x00080000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="172">
          <object type="PU" os_index="83" cpuset="0x00080000,,0x0" complete_cpuset="0x00080000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="173"/>
        </object>
        <object type="Core" os_index="84" cpuset="0x00100000,,0x0" complete_cpuset="0x00100000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="174">
          <object type="PU" os_index="84" cpuset="0x00100000,,0x0" complete_cpuset="0x00100000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="175"/>
        </object>
        <object type="Core" os_index="85" cpuset="0x00200000,,0x0" complete_cpuset="0x00200000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="176">
          <object type="PU" os_index="85" cpuset="0x00200000,,0x0" complete_cpuset="0x00200000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="177"/>
        </object>
        <object type="Core" os_index="86" cpuset="0x00400000,,0x0" complete_cpuset="0x00400000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="178">
          <object type="PU" os_index="86" cpuset="0x00400000,,0x0" complete_cpuset="0x00400000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="179"/>
        </object>
        <object type="Core" os_index="87" cpuset="0x00800000,,0x0" complete_cpuset="0x00800000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="180">
          <object type="PU" os_index="87" cpuset="0x00800000,,0x0" complete_cpuset="0x00800000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="181"/>
        </object>
        <object type="Core" os_index="88" cpuset="0x01000000,,0x0" complete_cpuset="0x01000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="182">
          <object type="PU" os_index="88" cpuset="0x01000000,,0x0" complete_cpuset="0x01000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="183"/>
        </object>
        <object type="Core" os_index="89" cpuset="0x02000000,,0x0" complete_cpuset="0x02000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="184">
          <object type="PU" os_index="89" cpuset="0x02000000,,0x0" complete_cpuset="0x02000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="185"/>
        </object>
        <object type="Core" os_index="90" cpuset="0x04000000,,0x0" complete_cpuset="0x04000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="186">
          <object type="PU" os_index="90" cpuset="0x04000000,,0x0" complete_cpuset="0x04000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="187"/>
        </object>
        <object type="Core" os_index="91" cpuset="0x08000000,,0x0" complete_cpuset="0x08000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="188">
          <object type="PU" os_index="91" cpuset="0x08000000,,0x0" complete_cpuset="0x08000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="189"/>
        </object>
        <object type="Core" os_index="92" cpuset="0x10000000,,0x0" complete_cpuset="0x10000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="190">
          <object type="PU" os_index="92" cpuset="0x10000000,,0x0" complete_cpuset="0x10000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="191"/>
        </object>
        <object type="Core" os_index="93" cpuset="0x20000000,,0x0" complete_cpuset="0x20000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="192">
          <object type="PU" os_index="93" cpuset="0x20000000,,0x0" complete_cpuset="0x20000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="193"/>
        </object>
        <object type="Core" os_index="94" cpuset="0x40000000,,0x0" complete_cpuset="0x40000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="194">
          <object type="PU" os_index="94" cpuset="0x40000000,,0x0" complete_cpuset="0x40000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="195"/>
        </object>
        <object type="Core" os_index="95" cpuset="0x80000000,,0x0" complete_cpuset="0x80000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="196">
          <object type="PU" os_index="95" cpuset="0x80000000,,0x0" complete_cpuset="0x80000000,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="197"/>
        </object>
        <object type="Core" os_index="96" cpuset="0x00000001,,,0x0" complete_cpuset="0x00000001,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="198">
          <object type="PU" os_index="96" cpuset="0x00000001,,,0x0" complete_cpuset="0x00000001,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="199"/>
        </object>
        <object type="Core" os_index="97" cpuset="0x00000002,,,0x0" complete_cpuset="0x00000002,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="200">
          <object type="PU" os_index="97" cpuset="0x00000002,,,0x0" complete_cpuset="0x00000002,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="201"/>
        </object>
        <object type="Core" os_index="98" cpuset="0x00000004,,,0x0" complete_cpuset="0x00000004,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="202">
          <object type="PU" os_index="98" cpuset="0x00000004,,,0x0" complete_cpuset="0x00000004,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="203"/>
        </object>
        <object type="Core" os_index="99" cpuset="0x00000008,,,0x0" complete_cpuset="0x00000008,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="204">
          <object type="PU" os_index="99" cpuset="0x00000008,,,0x0" complete_cpuset="0x00000008,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="205"/>
        </object>
        <object type="Core" os_index="100" cpuset="0x00000010,,,0x0" complete_cpuset="0x00000010,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="206">
          <object type="PU" os_index="100" cpuset="0x00000010,,,0x0" complete_cpuset="0x00000010,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="207"/>
        </object>
        <object type="Core" os_index="101" cpuset="0x00000020,,,0x0" complete_cpuset="0x00000020,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="208">
          <object type="PU" os_index="101" cpuset="0x00000020,,,0x0" complete_cpuset="0x00000020,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="209"/>
        </object>
        <object type="Core" os_index="102" cpuset="0x00000040,,,0x0" complete_cpuset="0x00000040,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="210">
          <object type="PU" os_index="102" cpuset="0x00000040,,,0x0" complete_cpuset="0x00000040,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="211"/>
        </object>
        <object type="Core" os_index="103" cpuset="0x00000080,,,0x0" complete_cpuset="0x00000080,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="212">
          <object type="PU" os_index="103" cpuset="0x00000080,,,0x0" complete_cpuset="0x00000080,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="213"/>
        </object>
        <object type="Core" os_index="104" cpuset="0x00000100,,,0x0" complete_cpuset="0x00000100,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="214">
          <object type="PU" os_index="104" cpuset="0x00000100,,,0x0" complete_cpuset="0x00000100,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="215"/>
        </object>
        <object type="Core" os_index="105" cpuset="0x00000200,,,0x0" complete_cpuset="0x00000200,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="216">
          <object type="PU" os_index="105" cpuset="0x00000200,,,0x0" complete_cpuset="0x00000200,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="217"/>
        </object>
        <object type="Core" os_index="106" cpuset="0x00000400,,,0x0" complete_cpuset="0x00000400,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="218">
          <object type="PU" os_index="106" cpuset="0x00000400,,,0x0" complete_cpuset="0x00000400,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="219"/>
        </object>
        <object type="Core" os_index="107" cpuset="0x00000800,,,0x0" complete_cpuset="0x00000800,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="220">
          <object type="PU" os_index="107" cpuset="0x00000800,,,0x0" complete_cpuset="0x00000800,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="221"/>
        </object>
        <object type="Core" os_index="108" cpuset="0x00001000,,,0x0" complete_cpuset="0x00001000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="222">
          <object type="PU" os_index="108" cpuset="0x00001000,,,0x0" complete_cpuset="0x00001000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="223"/>
        </object>
        <object type="Core" os_index="109" cpuset="0x00002000,,,0x0" complete_cpuset="0x00002000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="224">
          <object type="PU" os_index="109" cpuset="0x00002000,,,0x0" complete_cpuset="0x00002000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="225"/>
        </object>
        <object type="Core" os_index="110" cpuset="0x00004000,,,0x0" complete_cpuset="0x00004000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="226">
          <object type="PU" os_index="110" cpuset="0x00004000,,,0x0" complete_cpuset="0x00004000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="227"/>
        </object>
        <object type="Core" os_index="111" cpuset="0x00008000,,,0x0" complete_cpuset="0x00008000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="228">
          <object type="PU" os_index="111" cpuset="0x00008000,,,0x0" complete_cpuset="0x00008000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="229"/>
        </object>
        <object type="Core" os_index="112" cpuset="0x00010000,,,0x0" complete_cpuset="0x00010000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="230">
          <object type="PU" os_index="112" cpuset="0x00010000,,,0x0" complete_cpuset="0x00010000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="231"/>
        </object>
        <object type="Core" os_index="113" cpuset="0x00020000,,,0x0" complete_cpuset="0x00020000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="232">
          <object type="PU" os_index="113" cpuset="0x00020000,,,0x0" complete_cpuset="0x00020000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="233"/>
        </object>
        <object type="Core" os_index="114" cpuset="0x00040000,,,0x0" complete_cpuset="0x00040000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="234">
          <object type="PU" os_index="114" cpuset="0x00040000,,,0x0" complete_cpuset="0x00040000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="235"/>
        </object>
        <object type="Core" os_index="115" cpuset="0x00080000,,,0x0" complete_cpuset="0x00080000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="236">
          <object type="PU" os_index="115" cpuset="0x00080000,,,0x0" complete_cpuset="0x00080000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="237"/>
        </object>
        <object type="Core" os_index="116" cpuset="0x00100000,,,0x0" complete_cpuset="0x00100000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="238">
          <object type="PU" os_index="116" cpuset="0x00100000,,,0x0" complete_cpuset="0x00100000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="239"/>
        </object>
        <object type="Core" os_index="117" cpuset="0x00200000,,,0x0" complete_cpuset="0x00200000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="240">
          <object type="PU" os_index="117" cpuset="0x00200000,,,0x0" complete_cpuset="0x00200000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="241"/>
        </object>
        <object type="Core" os_index="118" cpuset="0x00400000,,,0x0" complete_cpuset="0x00400000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="242">
          <object type="PU" os_index="118" cpuset="0x00400000,,,0x0" complete_cpuset="0x00400000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="243"/>
        </object>
        <object type="Core" os_index="119" cpuset="0x00800000,,,0x0" complete_cpuset="0x00800000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="244">
          <object type="PU" os_index="119" cpuset="0x00800000,,,0x0" complete_cpuset="0x00800000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="245"/>
        </object>
        <object type="Core" os_index="120" cpuset="0x01000000,,,0x0" complete_cpuset="0x01000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="246">
          <object type="PU" os_index="120" cpuset="0x01000000,,,0x0" complete_cpuset="0x01000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="247"/>
        </object>
        <object type="Core" os_index="121" cpuset="0x02000000,,,0x0" complete_cpuset="0x02000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="248">
          <object type="PU" os_index="121" cpuset="0x02000000,,,0x0" complete_cpuset="0x02000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="249"/>
        </object>
        <object type="Core" os_index="122" cpuset="0x04000000,,,0x0" complete_cpuset="0x04000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="250">
          <object type="PU" os_index="122" cpuset="0x04000000,,,0x0" complete_cpuset="0x04000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="251"/>
        </object>
        <object type="Core" os_index="123" cpuset="0x08000000,,,0x0" complete_cpuset="0x08000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="252">
          <object type="PU" os_index="123" cpuset="0x08000000,,,0x0" complete_cpuset="0x08000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="253"/>
        </object>
        <object type="Core" os_index="124" cpuset="0x10000000,,,0x0" complete_cpuset="0x10000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="254">
          <object type="PU" os_index="124" cpuset="0x10000000,,,0x0" complete_cpuset="0x10000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="255"/>
        </object>
        <object type="Core" os_index="125" cpuset="0x20000000,,,0x0" complete_cpuset="0x20000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="256">
          <object type="PU" os_index="125" cpuset="0x20000000,,,0x0" complete_cpuset="0x20000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="257"/>
        </object>
        <object type="Core" os_index="126" cpuset="0x40000000,,,0x0" complete_cpuset="0x40000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="258">
          <object type="PU" os_index="126" cpuset="0x40000000,,,0x0" complete_cpuset="0x40000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="259"/>
        </object>
        <object type="Core" os_index="127" cpuset="0x80000000,,,0x0" complete_cpuset="0x80000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="260">
          <object type="PU" os_index="127" cpuset="0x80000000,,,0x0" complete_cpuset="0x80000000,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="261"/>
        </object>
        <object type="Core" os_index="128" cpuset="0x00000001,,,,0x0" complete_cpuset="0x00000001,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="262">
          <object type="PU" os_index="128" cpuset="0x00000001,,,,0x0" complete_cpuset="0x00000001,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="263"/>
        </object>
        <object type="Core" os_index="129" cpuset="0x00000002,,,,0x0" complete_cpuset="0x00000002,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="264">
          <object type="PU" os_index="129" cpuset="0x00000002,,,,0x0" complete_cpuset="0x00000002,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="265"/>
        </object>
        <object type="Core" os_index="130" cpuset="0x00000004,,,,0x0" complete_cpuset="0x00000004,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="266">
          <object type="PU" os_index="130" cpuset="0x00000004,,,,0x0" complete_cpuset="0x00000004,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="267"/>
        </object>
        <object type="Core" os_index="131" cpuset="0x00000008,,,,0x0" complete_cpuset="0x00000008,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="268">
          <object type="PU" os_index="131" cpuset="0x00000008,,,,0x0" complete_cpuset="0x00000008,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="269"/>
        </object>
        <object type="Core" os_index="132" cpuset="0x00000010,,,,0x0" complete_cpuset="0x00000010,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="270">
          <object type="PU" os_index="132" cpuset="0x00000010,,,,0x0" complete_cpuset="0x00000010,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="271"/>
        </object>
        <object type="Core" os_index="133" cpuset="0x00000020,,,,0x0" complete_cpuset="0x00000020,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="272">
          <object type="PU" os_index="133" cpuset="0x00000020,,,,0x0" complete_cpuset="0x00000020,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="273"/>
        </object>
        <object type="Core" os_index="134" cpuset="0x00000040,,,,0x0" complete_cpuset="0x00000040,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="274">
          <object type="PU" os_index="134" cpuset="0x00000040,,,,0x0" complete_cpuset="0x00000040,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="275"/>
        </object>
        <object type="Core" os_index="135" cpuset="0x00000080,,,,0x0" complete_cpuset="0x00000080,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="276">
          <object type="PU" os_index="135" cpuset="0x00000080,,,,0x0" complete_cpuset="0x00000080,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="277"/>
        </object>
        <object type="Core" os_index="136" cpuset="0x00000100,,,,0x0" complete_cpuset="0x00000100,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="278">
          <object type="PU" os_index="136" cpuset="0x00000100,,,,0x0" complete_cpuset="0x00000100,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="279"/>
        </object>
        <object type="Core" os_index="137" cpuset="0x00000200,,,,0x0" complete_cpuset="0x00000200,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="280">
          <object type="PU" os_index="137" cpuset="0x00000200,,,,0x0" complete_cpuset="0x00000200,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="281"/>
        </object>
        <object type="Core" os_index="138" cpuset="0x00000400,,,,0x0" complete_cpuset="0x00000400,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="282">
          <object type="PU" os_index="138" cpuset="0x00000400,,,,0x0" complete_cpuset="0x00000400,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="283"/>
        </object>
        <object type="Core" os_index="139" cpuset="0x00000800,,,,0x0" complete_cpuset="0x00000800,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="284">
          <object type="PU" os_index="139" cpuset="0x00000800,,,,0x0" complete_cpuset="0x00000800,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="285"/>
        </object>
        <object type="Core" os_index="140" cpuset="0x00001000,,,,0x0" complete_cpuset="0x00001000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="286">
          <object type="PU" os_index="140" cpuset="0x00001000,,,,0x0" complete_cpuset="0x00001000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="287"/>
        </object>
        <object type="Core" os_index="141" cpuset="0x00002000,,,,0x0" complete_cpuset="0x00002000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="288">
          <object type="PU" os_index="141" cpuset="0x00002000,,,,0x0" complete_cpuset="0x00002000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="289"/>
        </object>
        <object type="Core" os_index="142" cpuset="0x00004000,,,,0x0" complete_cpuset="0x00004000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="290">
          <object type="PU" os_index="142" cpuset="0x00004000,,,,0x0" complete_cpuset="0x00004000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="291"/>
        </object>
        <object type="Core" os_index="143" cpuset="0x00008000,,,,0x0" complete_cpuset="0x00008000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="292">
          <object type="PU" os_index="143" cpuset="0x00008000,,,,0x0" complete_cpuset="0x00008000,,,,0x0" nodeset="0x000ff002" complete_nodeset="0x000ff002" gp_index="293"/>
        </object>
      </object>
      <object type="Bridge" gp_index="636" bridge_type="0-1" depth="0" bridge_pci="0010:[01-01]">
        <object type="PCIDev" gp_index="626" pci_busid="0010:01:00.0" pci_type="0200 [17db:0501] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
      <object type="Bridge" gp_index="637" bridge_type="0-1" depth="0" bridge_pci="0019:[01-01]">
        <object type="PCIDev" gp_index="627" pci_busid="0019:01:00.0" pci_type="0302 [10de:2342] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
    </object>
    <object type="Package" os_index="2" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="295">
      <object type="NUMANode" os_index="2" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x00000004" complete_nodeset="0x00000004" gp_index="588" local_memory="124928000000">
        <page_type size="4096" count="30500000"/>
      </object>
      <object type="NUMANode" os_index="20" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x00100000" complete_nodeset="0x00100000" gp_index="606" subtype="GPUMemory" local_memory="99328000000">
        <page_type size="4096" count="24250000"/>
        <info name="PCIBusID" value="0029:01:00.0"/>
      </object>
      <object type="NUMANode" os_index="21" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x00200000" complete_nodeset="0x00200000" gp_index="607">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="22" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x00400000" complete_nodeset="0x00400000" gp_index="608">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="23" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x00800000" complete_nodeset="0x00800000" gp_index="609">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="24" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x01000000" complete_nodeset="0x01000000" gp_index="610">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="25" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x02000000" complete_nodeset="0x02000000" gp_index="611">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="26" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x04000000" complete_nodeset="0x04000000" gp_index="612">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="27" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x08000000" complete_nodeset="0x08000000" gp_index="613">
        <page_type size="4096" count="0"/>
      </object>
      <object type="L3Cache" cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" complete_cpuset="0x00ffffff,0xffffffff,0xffff0000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="297" cache_size="119537664" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
        <object type="Core" os_index="144" cpuset="0x00010000,,,,0x0" complete_cpuset="0x00010000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="294">
          <object type="PU" os_index="144" cpuset="0x00010000,,,,0x0" complete_cpuset="0x00010000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="296"/>
        </object>
        <object type="Core" os_index="145" cpuset="0x00020000,,,,0x0" complete_cpuset="0x00020000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="298">
          <object type="PU" os_index="145" cpuset="0x00020000,,,,0x0" complete_cpuset="0x00020000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="299"/>
        </object>
        <object type="Core" os_index="146" cpuset="0x00040000,,,,0x0" complete_cpuset="0x00040000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="300">
          <object type="PU" os_index="146" cpuset="0x00040000,,,,0x0" complete_cpuset="0x00040000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="301"/>
        </object>
        <object type="Core" os_index="147" cpuset="0x00080000,,,,0x0" complete_cpuset="0x00080000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="302">
          <object type="PU" os_index="147" cpuset="0x00080000,,,,0x0" complete_cpuset="0x00080000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="303"/>
        </object>
        <object type="Core" os_index="148" cpuset="0x00100000,,,,0x0" complete_cpuset="0x00100000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="304">
          <object type="PU" os_index="148" cpuset="0x00100000,,,,0x0" complete_cpuset="0x00100000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="305"/>
        </object>
        <object type="Core" os_index="149" cpuset="0x00200000,,,,0x0" complete_cpuset="0x00200000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="306">
          <object type="PU" os_index="149" cpuset="0x00200000,,,,0x0" complete_cpuset="0x00200000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="307"/>
        </object>
        <object type="Core" os_index="150" cpuset="0x00400000,,,,0x0" complete_cpuset="0x00400000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="308">
          <object type="PU" os_index="150" cpuset="0x00400000,,,,0x0" complete_cpuset="0x00400000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="309"/>
        </object>
        <object type="Core" os_index="151" cpuset="0x00800000,,,,0x0" complete_cpuset="0x00800000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="310">
          <object type="PU" os_index="151" cpuset="0x00800000,,,,0x0" complete_cpuset="0x00800000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="311"/>
        </object>
        <object type="Core" os_index="152" cpuset="0x01000000,,,,0x0" complete_cpuset="0x01000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="312">
          <object type="PU" os_index="152" cpuset="0x01000000,,,,0x0" complete_cpuset="0x01000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="313"/>
        </object>
        <object type="Core" os_index="153" cpuset="0x02000000,,,,0x0" complete_cpuset="0x02000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="314">
          <object type="PU" os_index="153" cpuset="0x02000000,,,,0x0" complete_cpuset="0x02000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="315"/>
        </object>
        <object type="Core" os_index="154" cpuset="0x04000000,,,,0x0" complete_cpuset="0x04000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="316">
          <object type="PU" os_index="154" cpuset="0x04000000,,,,0x0" complete_cpuset="0x04000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="317"/>
        </object>
        <object type="Core" os_index="155" cpuset="0x08000000,,,,0x0" complete_cpuset="0x08000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="318">
          <object type="PU" os_index="155" cpuset="0x08000000,,,,0x0" complete_cpuset="0x08000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="319"/>
        </object>
        <object type="Core" os_index="156" cpuset="0x10000000,,,,0x0" complete_cpuset="0x10000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="320">
          <object type="PU" os_index="156" cpuset="0x10000000,,,,0x0" complete_cpuset="0x10000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="321"/>
        </object>
        <object type="Core" os_index="157" cpuset="0x20000000,,,,0x0" complete_cpuset="0x20000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="322">
          <object type="PU" os_index="157" cpuset="0x20000000,,,,0x0" complete_cpuset="0x20000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="323"/>
        </object>
        <object type="Core" os_index="158" cpuset="0x40000000,,,,0x0" complete_cpuset="0x40000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="324">
          <object type="PU" os_index="158" cpuset="0x40000000,,,,0x0" complete_cpuset="0x40000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="325"/>
        </object>
        <object type="Core" os_index="159" cpuset="0x80000000,,,,0x0" complete_cpuset="0x80000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="326">
          <object type="PU" os_index="159" cpuset="0x80000000,,,,0x0" complete_cpuset="0x80000000,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="327"/>
        </object>
        <object type="Core" os_index="160" cpuset="0x00000001,,,,,0x0" complete_cpuset="0x00000001,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="328">
          <object type="PU" os_index="160" cpuset="0x00000001,,,,,0x0" complete_cpuset="0x00000001,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="329"/>
        </object>
        <object type="Core" os_index="161" cpuset="0x00000002,,,,,0x0" complete_cpuset="0x00000002,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="330">
          <object type="PU" os_index="161" cpuset="0x00000002,,,,,0x0" complete_cpuset="0x00000002,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="331"/>
        </object>
        <object type="Core" os_index="162" cpuset="0x00000004,,,,,0x0" complete_cpuset="0x00000004,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="332">
          <object type="PU" os_index="162" cpuset="0x00000004,,,,,0x0" complete_cpuset="0x00000004,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="333"/>
        </object>
        <object type="Core" os_index="163" cpuset="0x00000008,,,,,0x0" complete_cpuset="0x00000008,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="334">
          <object type="PU" os_index="163" cpuset="0x00000008,,,,,0x0" complete_cpuset="0x00000008,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="335"/>
        </object>
        <object type="Core" os_index="164" cpuset="0x00000010,,,,,0x0" complete_cpuset="0x00000010,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="336">
          <object type="PU" os_index="164" cpuset="0x00000010,,,,,0x0" complete_cpuset="0x00000010,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="337"/>
        </object>
        <object type="Core" os_index="165" cpuset="0x00000020,,,,,0x0" complete_cpuset="0x00000020,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="338">
          <object type="PU" os_index="165" cpuset="0x00000020,,,,,0x0" complete_cpuset="0x00000020,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="339"/>
        </object>
        <object type="Core" os_index="166" cpuset="0x00000040,,,,,0x0" complete_cpuset="0x00000040,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="340">
          <object type="PU" os_index="166" cpuset="0x00000040,,,,,0x0" complete_cpuset="0x00000040,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="341"/>
        </object>
        <object type="Core" os_index="167" cpuset="0x00000080,,,,,0x0" complete_cpuset="0x00000080,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="342">
          <object type="PU" os_index="167" cpuset="0x00000080,,,,,0x0" complete_cpuset="0x00000080,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="343"/>
        </object>
        <object type="Core" os_index="168" cpuset="0x00000100,,,,,0x0" complete_cpuset="0x00000100,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="344">
          <object type="PU" os_index="168" cpuset="0x00000100,,,,,0x0" complete_cpuset="0x00000100,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="345"/>
        </object>
        <object type="Core" os_index="169" cpuset="0x00000200,,,,,0x0" complete_cpuset="0x00000200,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="346">
          <object type="PU" os_index="169" cpuset="0x00000200,,,,,0x0" complete_cpuset="0x00000200,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="347"/>
        </object>
        <object type="Core" os_index="170" cpuset="0x00000400,,,,,0x0" complete_cpuset="0x00000400,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="348">
          <object type="PU" os_index="170" cpuset="0x00000400,,,,,0x0" complete_cpuset="0x00000400,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="349"/>
        </object>
        <object type="Core" os_index="171" cpuset="0x00000800,,,,,0x0" complete_cpuset="0x00000800,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="350">
          <object type="PU" os_index="171" cpuset="0x00000800,,,,,0x0" complete_cpuset="0x00000800,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="351"/>
        </object>
        <object type="Core" os_index="172" cpuset="0x00001000,,,,,0x0" complete_cpuset="0x00001000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="352">
          <object type="PU" os_index="172" cpuset="0x00001000,,,,,0x0" complete_cpuset="0x00001000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="353"/>
        </object>
        <object type="Core" os_index="173" cpuset="0x00002000,,,,,0x0" complete_cpuset="0x00002000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="354">
          <object type="PU" os_index="173" cpuset="0x00002000,,,,,0x0" complete_cpuset="0x00002000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="355"/>
        </object>
        <object type="Core" os_index="174" cpuset="0x00004000,,,,,0x0" complete_cpuset="0x00004000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="356">
          <object type="PU" os_index="174" cpuset="0x00004000,,,,,0x0" complete_cpuset="0x00004000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="357"/>
        </object>
        <object type="Core" os_index="175" cpuset="0x00008000,,,,,0x0" complete_cpuset="0x00008000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="358">
          <object type="PU" os_index="175" cpuset="0x00008000,,,,,0x0" complete_cpuset="0x00008000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="359"/>
        </object>
        <object type="Core" os_index="176" cpuset="0x00010000,,,,,0x0" complete_cpuset="0x00010000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="360">
          <object type="PU" os_index="176" cpuset="0x00010000,,,,,0x0" complete_cpuset="0x00010000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="361"/>
        </object>
        <object type="Core" os_index="177" cpuset="0x00020000,,,,,0x0" complete_cpuset="0x00020000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="362">
          <object type="PU" os_index="177" cpuset="0x00020000,,,,,0x0" complete_cpuset="0x00020000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="363"/>
        </object>
        <object type="Core" os_index="178" cpuset="0x00040000,,,,,0x0" complete_cpuset="0x00040000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="364">
          <object type="PU" os_index="178" cpuset="0x00040000,,,,,0x0" complete_cpuset="0x00040000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="365"/>
        </object>
        <object type="Core" os_index="179" cpuset="0x00080000,,,,,0x0" complete_cpuset="0x00080000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="366">
          <object type="PU" os_index="179" cpuset="0x00080000,,,,,0x0" complete_cpuset="0x00080000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="367"/>
        </object>
        <object type="Core" os_index="180" cpuset="0x00100000,,,,,0x0" complete_cpuset="0x00100000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="368">
          <object type="PU" os_index="180" cpuset="0x00100000,,,,,0x0" complete_cpuset="0x00100000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="369"/>
        </object>
        <object type="Core" os_index="181" cpuset="0x00200000,,,,,0x0" complete_cpuset="0x00200000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="370">
          <object type="PU" os_index="181" cpuset="0x00200000,,,,,0x0" complete_cpuset="0x00200000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="371"/>
        </object>
        <object type="Core" os_index="182" cpuset="0x00400000,,,,,0x0" complete_cpuset="0x00400000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="372">
          <object type="PU" os_index="182" cpuset="0x00400000,,,,,0x0" complete_cpuset="0x00400000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="373"/>
        </object>
        <object type="Core" os_index="183" cpuset="0x00800000,,,,,0x0" complete_cpuset="0x00800000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="374">
          <object type="PU" os_index="183" cpuset="0x00800000,,,,,0x0" complete_cpuset="0x00800000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="375"/>
        </object>
        <object type="Core" os_index="184" cpuset="0x01000000,,,,,0x0" complete_cpuset="0x01000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="376">
          <object type="PU" os_index="184" cpuset="0x01000000,,,,,0x0" complete_cpuset="0x01000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="377"/>
        </object>
        <object type="Core" os_index="185" cpuset="0x02000000,,,,,0x0" complete_cpuset="0x02000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="378">
          <object type="PU" os_index="185" cpuset="0x02000000,,,,,0x0" complete_cpuset="0x02000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="379"/>
        </object>
        <object type="Core" os_index="186" cpuset="0x04000000,,,,,0x0" complete_cpuset="0x04000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="380">
          <object type="PU" os_index="186" cpuset="0x04000000,,,,,0x0" complete_cpuset="0x04000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="381"/>
        </object>
        <object type="Core" os_index="187" cpuset="0x08000000,,,,,0x0" complete_cpuset="0x08000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="382">
          <object type="PU" os_index="187" cpuset="0x08000000,,,,,0x0" complete_cpuset="0x08000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="383"/>
        </object>
        <object type="Core" os_index="188" cpuset="0x10000000,,,,,0x0" complete_cpuset="0x10000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="384">
          <object type="PU" os_index="188" cpuset="0x10000000,,,,,0x0" complete_cpuset="0x10000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="385"/>
        </object>
        <object type="Core" os_index="189" cpuset="0x20000000,,,,,0x0" complete_cpuset="0x20000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="386">
          <object type="PU" os_index="189" cpuset="0x20000000,,,,,0x0" complete_cpuset="0x20000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="387"/>
        </object>
        <object type="Core" os_index="190" cpuset="0x40000000,,,,,0x0" complete_cpuset="0x40000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="388">
          <object type="PU" os_index="190" cpuset="0x40000000,,,,,0x0" complete_cpuset="0x40000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="389"/>
        </object>
        <object type="Core" os_index="191" cpuset="0x80000000,,,,,0x0" complete_cpuset="0x80000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="390">
          <object type="PU" os_index="191" cpuset="0x80000000,,,,,0x0" complete_cpuset="0x80000000,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="391"/>
        </object>
        <object type="Core" os_index="192" cpuset="0x00000001,,,,,,0x0" complete_cpuset="0x00000001,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="392">
          <object type="PU" os_index="192" cpuset="0x00000001,,,,,,0x0" complete_cpuset="0x00000001,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="393"/>
        </object>
        <object type="Core" os_index="193" cpuset="0x00000002,,,,,,0x0" complete_cpuset="0x00000002,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="394">
          <object type="PU" os_index="193" cpuset="0x00000002,,,,,,0x0" complete_cpuset="0x00000002,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="395"/>
        </object>
        <object type="Core" os_index="194" cpuset="0x00000004,,,,,,0x0" complete_cpuset="0x00000004,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="396">
          <object type="PU" os_index="194" cpuset="0x00000004,,,,,,0x0" complete_cpuset="0x00000004,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="397"/>
        </object>
        <object type="Core" os_index="195" cpuset="0x00000008,,,,,,0x0" complete_cpuset="0x00000008,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="398">
          <object type="PU" os_index="195" cpuset="0x00000008,,,,,,0x0" complete_cpuset="0x00000008,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="399"/>
        </object>
        <object type="Core" os_index="196" cpuset="0x00000010,,,,,,0x0" complete_cpuset="0x00000010,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="400">
          <object type="PU" os_index="196" cpuset="0x00000010,,,,,,0x0" complete_cpuset="0x00000010,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="401"/>
        </object>
        <object type="Core" os_index="197" cpuset="0x00000020,,,,,,0x0" complete_cpuset="0x00000020,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="402">
          <object type="PU" os_index="197" cpuset="0x00000020,,,,,,0x0" complete_cpuset="0x00000020,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="403"/>
        </object>
        <object type="Core" os_index="198" cpuset="0x00000040,,,,,,0x0" complete_cpuset="0x00000040,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="404">
          <object type="PU" os_index="198" cpuset="0x00000040,,,,,,0x0" complete_cpuset="0x00000040,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="405"/>
        </object>
        <object type="Core" os_index="199" cpuset="0x00000080,,,,,,0x0" complete_cpuset="0x00000080,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="406">
          <object type="PU" os_index="199" cpuset="0x00000080,,,,,,0x0" complete_cpuset="0x00000080,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="407"/>
        </object>
        <object type="Core" os_index="200" cpuset="0x00000100,,,,,,0x0" complete_cpuset="0x00000100,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="408">
          <object type="PU" os_index="200" cpuset="0x00000100,,,,,,0x0" complete_cpuset="0x00000100,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="409"/>
        </object>
        <object type="Core" os_index="201" cpuset="0x00000200,,,,,,0x0" complete_cpuset="0x00000200,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="410">
          <object type="PU" os_index="201" cpuset="0x00000200,,,,,,0x0" complete_cpuset="0x00000200,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="411"/>
        </object>
        <object type="Core" os_index="202" cpuset="0x00000400,,,,,,0x0" complete_cpuset="0x00000400,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="412">
          <object type="PU" os_index="202" cpuset="0x00000400,,,,,,0x0" complete_cpuset="0x00000400,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="413"/>
        </object>
        <object type="Core" os_index="203" cpuset="0x00000800,,,,,,0x0" complete_cpuset="0x00000800,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="414">
          <object type="PU" os_index="203" cpuset="0x00000800,,,,,,0x0" complete_cpuset="0x00000800,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="415"/>
        </object>
        <object type="Core" os_index="204" cpuset="0x00001000,,,,,,0x0" complete_cpuset="0x00001000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="416">
          <object type="PU" os_index="204" cpuset="0x00001000,,,,,,0x0" complete_cpuset="0x00001000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="417"/>
        </object>
        <object type="Core" os_index="205" cpuset="0x00002000,,,,,,0x0" complete_cpuset="0x00002000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="418">
          <object type="PU" os_index="205" cpuset="0x00002000,,,,,,0x0" complete_cpuset="0x00002000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="419"/>
        </object>
        <object type="Core" os_index="206" cpuset="0x00004000,,,,,,0x0" complete_cpuset="0x00004000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="420">
          <object type="PU" os_index="206" cpuset="0x00004000,,,,,,0x0" complete_cpuset="0x00004000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="421"/>
        </object>
        <object type="Core" os_index="207" cpuset="0x00008000,,,,,,0x0" complete_cpuset="0x00008000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="422">
          <object type="PU" os_index="207" cpuset="0x00008000,,,,,,0x0" complete_cpuset="0x00008000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="423"/>
        </object>
        <object type="Core" os_index="208" cpuset="0x00010000,,,,,,0x0" complete_cpuset="0x00010000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="424">
          <object type="PU" os_index="208" cpuset="0x00010000,,,,,,0x0" complete_cpuset="0x00010000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="425"/>
        </object>
        <object type="Core" os_index="209" cpuset="0x00020000,,,,,,0x0" complete_cpuset="0x00020000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="426">
          <object type="PU" os_index="209" cpuset="0x00020000,,,,,,0x0" complete_cpuset="0x00020000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="427"/>
        </object>
        <object type="Core" os_index="210" cpuset="0x00040000,,,,,,0x0" complete_cpuset="0x00040000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="428">
          <object type="PU" os_index="210" cpuset="0x00040000,,,,,,0x0" complete_cpuset="0x00040000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="429"/>
        </object>
        <object type="Core" os_index="211" cpuset="0x00080000,,,,,,0x0" complete_cpuset="0x00080000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="430">
          <object type="PU" os_index="211" cpuset="0x00080000,,,,,,0x0" complete_cpuset="0x00080000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="431"/>
        </object>
        <object type="Core" os_index="212" cpuset="0x00100000,,,,,,0x0" complete_cpuset="0x00100000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="432">
          <object type="PU" os_index="212" cpuset="0x00100000,,,,,,0x0" complete_cpuset="0x00100000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="433"/>
        </object>
        <object type="Core" os_index="213" cpuset="0x00200000,,,,,,0x0" complete_cpuset="0x00200000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="434">
          <object type="PU" os_index="213" cpuset="0x00200000,,,,,,0x0" complete_cpuset="0x00200000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="435"/>
        </object>
        <object type="Core" os_index="214" cpuset="0x00400000,,,,,,0x0" complete_cpuset="0x00400000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="436">
          <object type="PU" os_index="214" cpuset="0x00400000,,,,,,0x0" complete_cpuset="0x00400000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="437"/>
        </object>
        <object type="Core" os_index="215" cpuset="0x00800000,,,,,,0x0" complete_cpuset="0x00800000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="438">
          <object type="PU" os_index="215" cpuset="0x00800000,,,,,,0x0" complete_cpuset="0x00800000,,,,,,0x0" nodeset="0x0ff00004" complete_nodeset="0x0ff00004" gp_index="439"/>
        </object>
      </object>
      <object type="Bridge" gp_index="638" bridge_type="0-1" depth="0" bridge_pci="0020:[01-01]">
        <object type="PCIDev" gp_index="631" pci_busid="0020:01:00.0" pci_type="0200 [17db:0501] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
      <object type="Bridge" gp_index="639" bridge_type="0-1" depth="0" bridge_pci="0029:[01-01]">
        <object type="PCIDev" gp_index="630" pci_busid="0029:01:00.0" pci_type="0302 [10de:2342] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
    </object>
    <object type="Package" os_index="3" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="441">
      <object type="NUMANode" os_index="3" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x00000008" complete_nodeset="0x00000008" gp_index="589" local_memory="124928000000">
        <page_type size="4096" count="30500000"/>
      </object>
      <object type="NUMANode" os_index="28" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x10000000" complete_nodeset="0x10000000" gp_index="614" subtype="GPUMemory" local_memory="99328000000">
        <page_type size="4096" count="24250000"/>
        <info name="PCIBusID" value="0039:01:00.0"/>
      </object>
      <object type="NUMANode" os_index="29" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x20000000" complete_nodeset="0x20000000" gp_index="615">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="30" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x40000000" complete_nodeset="0x40000000" gp_index="616">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="31" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x80000000" complete_nodeset="0x80000000" gp_index="617">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="32" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x00000001,0x0" complete_nodeset="0x00000001,0x0" gp_index="618">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="33" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x00000002,0x0" complete_nodeset="0x00000002,0x0" gp_index="619">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="34" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x00000004,0x0" complete_nodeset="0x00000004,0x0" gp_index="620">
        <page_type size="4096" count="0"/>
      </object>
      <object type="NUMANode" os_index="35" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x00000008,0x0" complete_nodeset="0x00000008,0x0" gp_index="621">
        <page_type size="4096" count="0"/>
      </object>
      <object type="L3Cache" cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" complete_cpuset="0xffffffff,0xffffffff,0xff000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="443" cache_size="119537664" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
        <object type="Core" os_index="216" cpuset="0x01000000,,,,,,0x0" complete_cpuset="0x01000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="440">
          <object type="PU" os_index="216" cpuset="0x01000000,,,,,,0x0" complete_cpuset="0x01000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="442"/>
        </object>
        <object type="Core" os_index="217" cpuset="0x02000000,,,,,,0x0" complete_cpuset="0x02000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="444">
          <object type="PU" os_index="217" cpuset="0x02000000,,,,,,0x0" complete_cpuset="0x02000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="445"/>
        </object>
        <object type="Core" os_index="218" cpuset="0x04000000,,,,,,0x0" complete_cpuset="0x04000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="446">
          <object type="PU" os_index="218" cpuset="0x04000000,,,,,,0x0" complete_cpuset="0x04000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="447"/>
        </object>
        <object type="Core" os_index="219" cpuset="0x08000000,,,,,,0x0" complete_cpuset="0x08000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="448">
          <object type="PU" os_index="219" cpuset="0x08000000,,,,,,0x0" complete_cpuset="0x08000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="449"/>
        </object>
        <object type="Core" os_index="220" cpuset="0x10000000,,,,,,0x0" complete_cpuset="0x10000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="450">
          <object type="PU" os_index="220" cpuset="0x10000000,,,,,,0x0" complete_cpuset="0x10000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="451"/>
        </object>
        <object type="Core" os_index="221" cpuset="0x20000000,,,,,,0x0" complete_cpuset="0x20000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="452">
          <object type="PU" os_index="221" cpuset="0x20000000,,,,,,0x0" complete_cpuset="0x20000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="453"/>
        </object>
        <object type="Core" os_index="222" cpuset="0x40000000,,,,,,0x0" complete_cpuset="0x40000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="454">
          <object type="PU" os_index="222" cpuset="0x40000000,,,,,,0x0" complete_cpuset="0x40000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="455"/>
        </object>
        <object type="Core" os_index="223" cpuset="0x80000000,,,,,,0x0" complete_cpuset="0x80000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="456">
          <object type="PU" os_index="223" cpuset="0x80000000,,,,,,0x0" complete_cpuset="0x80000000,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="457"/>
        </object>
        <object type="Core" os_index="224" cpuset="0x00000001,,,,,,,0x0" complete_cpuset="0x00000001,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="458">
          <object type="PU" os_index="224" cpuset="0x00000001,,,,,,,0x0" complete_cpuset="0x00000001,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="459"/>
        </object>
        <object type="Core" os_index="225" cpuset="0x00000002,,,,,,,0x0" complete_cpuset="0x00000002,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="460">
          <object type="PU" os_index="225" cpuset="0x00000002,,,,,,,0x0" complete_cpuset="0x00000002,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="461"/>
        </object>
        <object type="Core" os_index="226" cpuset="0x00000004,,,,,,,0x0" complete_cpuset="0x00000004,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="462">
          <object type="PU" os_index="226" cpuset="0x00000004,,,,,,,0x0" complete_cpuset="0x00000004,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="463"/>
        </object>
        <object type="Core" os_index="227" cpuset="0x00000008,,,,,,,0x0" complete_cpuset="0x00000008,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="464">
          <object type="PU" os_index="227" cpuset="0x00000008,,,,,,,0x0" complete_cpuset="0x00000008,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="465"/>
        </object>
        <object type="Core" os_index="228" cpuset="0x00000010,,,,,,,0x0" complete_cpuset="0x00000010,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="466">
          <object type="PU" os_index="228" cpuset="0x00000010,,,,,,,0x0" complete_cpuset="0x00000010,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="467"/>
        </object>
        <object type="Core" os_index="229" cpuset="0x00000020,,,,,,,0x0" complete_cpuset="0x00000020,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="468">
          <object type="PU" os_index="229" cpuset="0x00000020,,,,,,,0x0" complete_cpuset="0x00000020,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="469"/>
        </object>
        <object type="Core" os_index="230" cpuset="0x00000040,,,,,,,0x0" complete_cpuset="0x00000040,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="470">
          <object type="PU" os_index="230" cpuset="0x00000040,,,,,,,0x0" complete_cpuset="0x00000040,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="471"/>
        </object>
        <object type="Core" os_index="231" cpuset="0x00000080,,,,,,,0x0" complete_cpuset="0x00000080,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="472">
          <object type="PU" os_index="231" cpuset="0x00000080,,,,,,,0x0" complete_cpuset="0x00000080,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="473"/>
        </object>
        <object type="Core" os_index="232" cpuset="0x00000100,,,,,,,0x0" complete_cpuset="0x00000100,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="474">
          <object type="PU" os_index="232" cpuset="0x00000100,,,,,,,0x0" complete_cpuset="0x00000100,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="475"/>
        </object>
        <object type="Core" os_index="233" cpuset="0x00000200,,,,,,,0x0" complete_cpuset="0x00000200,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="476">
          <object type="PU" os_index="233" cpuset="0x00000200,,,,,,,0x0" complete_cpuset="0x00000200,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="477"/>
        </object>
        <object type="Core" os_index="234" cpuset="0x00000400,,,,,,,0x0" complete_cpuset="0x00000400,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="478">
          <object type="PU" os_index="234" cpuset="0x00000400,,,,,,,0x0" complete_cpuset="0x00000400,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="479"/>
        </object>
        <object type="Core" os_index="235" cpuset="0x00000800,,,,,,,0x0" complete_cpuset="0x00000800,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="480">
          <object type="PU" os_index="235" cpuset="0x00000800,,,,,,,0x0" complete_cpuset="0x00000800,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="481"/>
        </object>
        <object type="Core" os_index="236" cpuset="0x00001000,,,,,,,0x0" complete_cpuset="0x00001000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="482">
          <object type="PU" os_index="236" cpuset="0x00001000,,,,,,,0x0" complete_cpuset="0x00001000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="483"/>
        </object>
        <object type="Core" os_index="237" cpuset="0x00002000,,,,,,,0x0" complete_cpuset="0x00002000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="484">
          <object type="PU" os_index="237" cpuset="0x00002000,,,,,,,0x0" complete_cpuset="0x00002000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="485"/>
        </object>
        <object type="Core" os_index="238" cpuset="0x00004000,,,,,,,0x0" complete_cpuset="0x00004000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="486">
          <object type="PU" os_index="238" cpuset="0x00004000,,,,,,,0x0" complete_cpuset="0x00004000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="487"/>
        </object>
        <object type="Core" os_index="239" cpuset="0x00008000,,,,,,,0x0" complete_cpuset="0x00008000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="488">
          <object type="PU" os_index="239" cpuset="0x00008000,,,,,,,0x0" complete_cpuset="0x00008000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="489"/>
        </object>
        <object type="Core" os_index="240" cpuset="0x00010000,,,,,,,0x0" complete_cpuset="0x00010000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="490">
          <object type="PU" os_index="240" cpuset="0x00010000,,,,,,,0x0" complete_cpuset="0x00010000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="491"/>
        </object>
        <object type="Core" os_index="241" cpuset="0x00020000,,,,,,,0x0" complete_cpuset="0x00020000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="492">
          <object type="PU" os_index="241" cpuset="0x00020000,,,,,,,0x0" complete_cpuset="0x00020000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="493"/>
        </object>
        <object type="Core" os_index="242" cpuset="0x00040000,,,,,,,0x0" complete_cpuset="0x00040000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="494">
          <object type="PU" os_index="242" cpuset="0x00040000,,,,,,,0x0" complete_cpuset="0x00040000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="495"/>
        </object>
        <object type="Core" os_index="243" cpuset="0x00080000,,,,,,,0x0" complete_cpuset="0x00080000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="496">
          <object type="PU" os_index="243" cpuset="0x00080000,,,,,,,0x0" complete_cpuset="0x00080000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="497"/>
        </object>
        <object type="Core" os_index="244" cpuset="0x00100000,,,,,,,0x0" complete_cpuset="0x00100000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="498">
          <object type="PU" os_index="244" cpuset="0x00100000,,,,,,,0x0" complete_cpuset="0x00100000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="499"/>
        </object>
        <object type="Core" os_index="245" cpuset="0x00200000,,,,,,,0x0" complete_cpuset="0x00200000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="500">
          <object type="PU" os_index="245" cpuset="0x00200000,,,,,,,0x0" complete_cpuset="0x00200000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="501"/>
        </object>
        <object type="Core" os_index="246" cpuset="0x00400000,,,,,,,0x0" complete_cpuset="0x00400000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="502">
          <object type="PU" os_index="246" cpuset="0x00400000,,,,,,,0x0" complete_cpuset="0x00400000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="503"/>
        </object>
        <object type="Core" os_index="247" cpuset="0x00800000,,,,,,,0x0" complete_cpuset="0x00800000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="504">
          <object type="PU" os_index="247" cpuset="0x00800000,,,,,,,0x0" complete_cpuset="0x00800000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="505"/>
        </object>
        <object type="Core" os_index="248" cpuset="0x01000000,,,,,,,0x0" complete_cpuset="0x01000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="506">
          <object type="PU" os_index="248" cpuset="0x01000000,,,,,,,0x0" complete_cpuset="0x01000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="507"/>
        </object>
        <object type="Core" os_index="249" cpuset="0x02000000,,,,,,,0x0" complete_cpuset="0x02000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="508">
          <object type="PU" os_index="249" cpuset="0x02000000,,,,,,,0x0" complete_cpuset="0x02000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="509"/>
        </object>
        <object type="Core" os_index="250" cpuset="0x04000000,,,,,,,0x0" complete_cpuset="0x04000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="510">
          <object type="PU" os_index="250" cpuset="0x04000000,,,,,,,0x0" complete_cpuset="0x04000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="511"/>
        </object>
        <object type="Core" os_index="251" cpuset="0x08000000,,,,,,,0x0" complete_cpuset="0x08000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="512">
          <object type="PU" os_index="251" cpuset="0x08000000,,,,,,,0x0" complete_cpuset="0x08000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="513"/>
        </object>
        <object type="Core" os_index="252" cpuset="0x10000000,,,,,,,0x0" complete_cpuset="0x10000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="514">
          <object type="PU" os_index="252" cpuset="0x10000000,,,,,,,0x0" complete_cpuset="0x10000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="515"/>
        </object>
        <object type="Core" os_index="253" cpuset="0x20000000,,,,,,,0x0" complete_cpuset="0x20000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="516">
          <object type="PU" os_index="253" cpuset="0x20000000,,,,,,,0x0" complete_cpuset="0x20000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="517"/>
        </object>
        <object type="Core" os_index="254" cpuset="0x40000000,,,,,,,0x0" complete_cpuset="0x40000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="518">
          <object type="PU" os_index="254" cpuset="0x40000000,,,,,,,0x0" complete_cpuset="0x40000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="519"/>
        </object>
        <object type="Core" os_index="255" cpuset="0x80000000,,,,,,,0x0" complete_cpuset="0x80000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="520">
          <object type="PU" os_index="255" cpuset="0x80000000,,,,,,,0x0" complete_cpuset="0x80000000,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="521"/>
        </object>
        <object type="Core" os_index="256" cpuset="0x00000001,,,,,,,,0x0" complete_cpuset="0x00000001,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="522">
          <object type="PU" os_index="256" cpuset="0x00000001,,,,,,,,0x0" complete_cpuset="0x00000001,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="523"/>
        </object>
        <object type="Core" os_index="257" cpuset="0x00000002,,,,,,,,0x0" complete_cpuset="0x00000002,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="524">
          <object type="PU" os_index="257" cpuset="0x00000002,,,,,,,,0x0" complete_cpuset="0x00000002,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="525"/>
        </object>
        <object type="Core" os_index="258" cpuset="0x00000004,,,,,,,,0x0" complete_cpuset="0x00000004,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="526">
          <object type="PU" os_index="258" cpuset="0x00000004,,,,,,,,0x0" complete_cpuset="0x00000004,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="527"/>
        </object>
        <object type="Core" os_index="259" cpuset="0x00000008,,,,,,,,0x0" complete_cpuset="0x00000008,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="528">
          <object type="PU" os_index="259" cpuset="0x00000008,,,,,,,,0x0" complete_cpuset="0x00000008,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="529"/>
        </object>
        <object type="Core" os_index="260" cpuset="0x00000010,,,,,,,,0x0" complete_cpuset="0x00000010,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="530">
          <object type="PU" os_index="260" cpuset="0x00000010,,,,,,,,0x0" complete_cpuset="0x00000010,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="531"/>
        </object>
        <object type="Core" os_index="261" cpuset="0x00000020,,,,,,,,0x0" complete_cpuset="0x00000020,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="532">
          <object type="PU" os_index="261" cpuset="0x00000020,,,,,,,,0x0" complete_cpuset="0x00000020,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="533"/>
        </object>
        <object type="Core" os_index="262" cpuset="0x00000040,,,,,,,,0x0" complete_cpuset="0x00000040,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="534">
          <object type="PU" os_index="262" cpuset="0x00000040,,,,,,,,0x0" complete_cpuset="0x00000040,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="535"/>
        </object>
        <object type="Core" os_index="263" cpuset="0x00000080,,,,,,,,0x0" complete_cpuset="0x00000080,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="536">
          <object type="PU" os_index="263" cpuset="0x00000080,,,,,,,,0x0" complete_cpuset="0x00000080,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="537"/>
        </object>
        <object type="Core" os_index="264" cpuset="0x00000100,,,,,,,,0x0" complete_cpuset="0x00000100,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="538">
          <object type="PU" os_index="264" cpuset="0x00000100,,,,,,,,0x0" complete_cpuset="0x00000100,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="539"/>
        </object>
        <object type="Core" os_index="265" cpuset="0x00000200,,,,,,,,0x0" complete_cpuset="0x00000200,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="540">
          <object type="PU" os_index="265" cpuset="0x00000200,,,,,,,,0x0" complete_cpuset="0x00000200,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="541"/>
        </object>
        <object type="Core" os_index="266" cpuset="0x00000400,,,,,,,,0x0" complete_cpuset="0x00000400,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="542">
          <object type="PU" os_index="266" cpuset="0x00000400,,,,,,,,0x0" complete_cpuset="0x00000400,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="543"/>
        </object>
        <object type="Core" os_index="267" cpuset="0x00000800,,,,,,,,0x0" complete_cpuset="0x00000800,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="544">
          <object type="PU" os_index="267" cpuset="0x00000800,,,,,,,,0x0" complete_cpuset="0x00000800,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="545"/>
        </object>
        <object type="Core" os_index="268" cpuset="0x00001000,,,,,,,,0x0" complete_cpuset="0x00001000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="546">
          <object type="PU" os_index="268" cpuset="0x00001000,,,,,,,,0x0" complete_cpuset="0x00001000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="547"/>
        </object>
        <object type="Core" os_index="269" cpuset="0x00002000,,,,,,,,0x0" complete_cpuset="0x00002000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="548">
          <object type="PU" os_index="269" cpuset="0x00002000,,,,,,,,0x0" complete_cpuset="0x00002000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="549"/>
        </object>
        <object type="Core" os_index="270" cpuset="0x00004000,,,,,,,,0x0" complete_cpuset="0x00004000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="550">
          <object type="PU" os_index="270" cpuset="0x00004000,,,,,,,,0x0" complete_cpuset="0x00004000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="551"/>
        </object>
        <object type="Core" os_index="271" cpuset="0x00008000,,,,,,,,0x0" complete_cpuset="0x00008000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="552">
          <object type="PU" os_index="271" cpuset="0x00008000,,,,,,,,0x0" complete_cpuset="0x00008000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="553"/>
        </object>
        <object type="Core" os_index="272" cpuset="0x00010000,,,,,,,,0x0" complete_cpuset="0x00010000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="554">
          <object type="PU" os_index="272" cpuset="0x00010000,,,,,,,,0x0" complete_cpuset="0x00010000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="555"/>
        </object>
        <object type="Core" os_index="273" cpuset="0x00020000,,,,,,,,0x0" complete_cpuset="0x00020000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="556">
          <object type="PU" os_index="273" cpuset="0x00020000,,,,,,,,0x0" complete_cpuset="0x00020000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="557"/>
        </object>
        <object type="Core" os_index="274" cpuset="0x00040000,,,,,,,,0x0" complete_cpuset="0x00040000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="558">
          <object type="PU" os_index="274" cpuset="0x00040000,,,,,,,,0x0" complete_cpuset="0x00040000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="559"/>
        </object>
        <object type="Core" os_index="275" cpuset="0x00080000,,,,,,,,0x0" complete_cpuset="0x00080000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="560">
          <object type="PU" os_index="275" cpuset="0x00080000,,,,,,,,0x0" complete_cpuset="0x00080000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="561"/>
        </object>
        <object type="Core" os_index="276" cpuset="0x00100000,,,,,,,,0x0" complete_cpuset="0x00100000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="562">
          <object type="PU" os_index="276" cpuset="0x00100000,,,,,,,,0x0" complete_cpuset="0x00100000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="563"/>
        </object>
        <object type="Core" os_index="277" cpuset="0x00200000,,,,,,,,0x0" complete_cpuset="0x00200000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="564">
          <object type="PU" os_index="277" cpuset="0x00200000,,,,,,,,0x0" complete_cpuset="0x00200000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="565"/>
        </object>
        <object type="Core" os_index="278" cpuset="0x00400000,,,,,,,,0x0" complete_cpuset="0x00400000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="566">
          <object type="PU" os_index="278" cpuset="0x00400000,,,,,,,,0x0" complete_cpuset="0x00400000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="567"/>
        </object>
        <object type="Core" os_index="279" cpuset="0x00800000,,,,,,,,0x0" complete_cpuset="0x00800000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="568">
          <object type="PU" os_index="279" cpuset="0x00800000,,,,,,,,0x0" complete_cpuset="0x00800000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="569"/>
        </object>
        <object type="Core" os_index="280" cpuset="0x01000000,,,,,,,,0x0" complete_cpuset="0x01000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="570">
          <object type="PU" os_index="280" cpuset="0x01000000,,,,,,,,0x0" complete_cpuset="0x01000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="571"/>
        </object>
        <object type="Core" os_index="281" cpuset="0x02000000,,,,,,,,0x0" complete_cpuset="0x02000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="572">
          <object type="PU" os_index="281" cpuset="0x02000000,,,,,,,,0x0" complete_cpuset="0x02000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="573"/>
        </object>
        <object type="Core" os_index="282" cpuset="0x04000000,,,,,,,,0x0" complete_cpuset="0x04000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="574">
          <object type="PU" os_index="282" cpuset="0x04000000,,,,,,,,0x0" complete_cpuset="0x04000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="575"/>
        </object>
        <object type="Core" os_index="283" cpuset="0x08000000,,,,,,,,0x0" complete_cpuset="0x08000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="576">
          <object type="PU" os_index="283" cpuset="0x08000000,,,,,,,,0x0" complete_cpuset="0x08000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="577"/>
        </object>
        <object type="Core" os_index="284" cpuset="0x10000000,,,,,,,,0x0" complete_cpuset="0x10000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="578">
          <object type="PU" os_index="284" cpuset="0x10000000,,,,,,,,0x0" complete_cpuset="0x10000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="579"/>
        </object>
        <object type="Core" os_index="285" cpuset="0x20000000,,,,,,,,0x0" complete_cpuset="0x20000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="580">
          <object type="PU" os_index="285" cpuset="0x20000000,,,,,,,,0x0" complete_cpuset="0x20000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="581"/>
        </object>
        <object type="Core" os_index="286" cpuset="0x40000000,,,,,,,,0x0" complete_cpuset="0x40000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="582">
          <object type="PU" os_index="286" cpuset="0x40000000,,,,,,,,0x0" complete_cpuset="0x40000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="583"/>
        </object>
        <object type="Core" os_index="287" cpuset="0x80000000,,,,,,,,0x0" complete_cpuset="0x80000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="584">
          <object type="PU" os_index="287" cpuset="0x80000000,,,,,,,,0x0" complete_cpuset="0x80000000,,,,,,,,0x0" nodeset="0x0000000f,0xf0000008" complete_nodeset="0x0000000f,0xf0000008" gp_index="585"/>
        </object>
      </object>
      <object type="Bridge" gp_index="640" bridge_type="0-1" depth="0" bridge_pci="0030:[01-01]">
        <object type="PCIDev" gp_index="629" pci_busid="0030:01:00.0" pci_type="0200 [17db:0501] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
      <object type="Bridge" gp_index="641" bridge_type="0-1" depth="0" bridge_pci="0039:[01-01]">
        <object type="PCIDev" gp_index="628" pci_busid="0039:01:00.0" pci_type="0302 [10de:2342] [0000:0000] 00" pci_link_speed="0.000000"/>
      </object>
    </object>
  </object>
  <distances2 type="NUMANode" nbobjs="36" kind="5" name="NUMALatency" indexing="os">
    <indexes length="20">0 1 2 3 4 5 6 7 8 9 </indexes>
    <indexes length="30">10 11 12 13 14 15 16 17 18 19 </indexes>
    <indexes length="30">20 21 22 23 24 25 26 27 28 29 </indexes>
    <indexes length="18">30 31 32 33 34 35 </indexes>
    <u64values length="30">10 40 40 40 80 80 80 80 80 80 </u64values>
    <u64values length="38">80 80 120 120 120 120 120 120 120 120 </u64values>
    <u64values length="40">120 120 120 120 120 120 120 120 120 120 </u64values>
    <u64values length="36">120 120 120 120 120 120 40 10 40 40 </u64values>
    <u64values length="38">120 120 120 120 120 120 120 120 80 80 </u64values>
    <u64values length="34">80 80 80 80 80 80 120 120 120 120 </u64values>
    <u64values length="40">120 120 120 120 120 120 120 120 120 120 </u64values>
    <u64values length="36">120 120 40 40 10 40 120 120 120 120 </u64values>
    <u64values length="40">120 120 120 120 120 120 120 120 120 120 </u64values>
    <u64values length="32">120 120 80 80 80 80 80 80 80 80 </u64values>
    <u64values length="38">120 120 120 120 120 120 120 120 40 40 </u64values>
    <u64values length="38">40 10 120 120 120 120 120 120 120 120 </u64values>
    <u64values length="40">120 120 120 120 120 120 120 120 120 120 </u64values>
    <u64values length="36">120 120 120 120 120 120 80 80 80 80 </u64values>
    <u64values length="33">80 80 80 80 80 120 120 120 10 11 </u64values>
    <u64values length="34">11 11 11 11 11 11 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="33">80 120 120 120 11 10 11 11 11 11 </u64values>
    <u64values length="38">11 11 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 80 120 120 120 </u64values>
    <u64values length="32">11 11 10 11 11 11 11 11 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="35">255 255 80 120 120 120 11 11 11 10 </u64values>
    <u64values length="36">11 11 11 11 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 255 255 80 120 </u64values>
    <u64values length="32">120 120 11 11 11 11 10 11 11 11 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="37">255 255 255 255 80 120 120 120 11 11 </u64values>
    <u64values length="34">11 11 11 10 11 11 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="33">80 120 120 120 11 11 11 11 11 11 </u64values>
    <u64values length="38">10 11 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 80 120 120 120 </u64values>
    <u64values length="32">11 11 11 11 11 11 11 10 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 120 80 120 120 255 255 255 255 </u64values>
    <u64values length="34">255 255 255 255 10 11 11 11 11 11 </u64values>
    <u64values length="38">11 11 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 255 255 120 80 </u64values>
    <u64values length="40">120 120 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">11 10 11 11 11 11 11 11 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 120 80 120 120 255 255 </u64values>
    <u64values length="36">255 255 255 255 255 255 11 11 10 11 </u64values>
    <u64values length="36">11 11 11 11 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">120 80 120 120 255 255 255 255 255 255 </u64values>
    <u64values length="32">255 255 11 11 11 10 11 11 11 11 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 120 80 120 120 </u64values>
    <u64values length="38">255 255 255 255 255 255 255 255 11 11 </u64values>
    <u64values length="34">11 11 10 11 11 11 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 120 80 120 120 255 255 255 255 </u64values>
    <u64values length="34">255 255 255 255 11 11 11 11 11 10 </u64values>
    <u64values length="38">11 11 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 255 255 120 80 </u64values>
    <u64values length="40">120 120 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">11 11 11 11 11 11 10 11 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 120 80 120 120 255 255 </u64values>
    <u64values length="36">255 255 255 255 255 255 11 11 11 11 </u64values>
    <u64values length="36">11 11 11 10 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">120 120 80 120 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">10 11 11 11 11 11 11 11 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 120 120 80 120 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="36">255 255 255 255 255 255 11 10 11 11 </u64values>
    <u64values length="36">11 11 11 11 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 120 120 80 120 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">255 255 11 11 10 11 11 11 11 11 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 120 120 </u64values>
    <u64values length="39">80 120 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="38">255 255 255 255 255 255 255 255 11 11 </u64values>
    <u64values length="34">11 10 11 11 11 11 255 255 255 255 </u64values>
    <u64values length="39">255 255 255 255 120 120 80 120 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="34">255 255 255 255 11 11 11 11 10 11 </u64values>
    <u64values length="38">11 11 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="39">120 120 80 120 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">11 11 11 11 11 10 11 11 255 255 </u64values>
    <u64values length="39">255 255 255 255 255 255 120 120 80 120 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="36">255 255 255 255 255 255 11 11 11 11 </u64values>
    <u64values length="36">11 11 10 11 255 255 255 255 255 255 </u64values>
    <u64values length="39">255 255 120 120 80 120 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">255 255 11 11 11 11 11 11 11 10 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 120 120 </u64values>
    <u64values length="39">120 80 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="36">255 255 255 255 255 255 10 11 11 11 </u64values>
    <u64values length="35">11 11 11 11 120 120 120 80 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">255 255 11 10 11 11 11 11 11 11 </u64values>
    <u64values length="39">120 120 120 80 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="38">255 255 255 255 255 255 255 255 11 11 </u64values>
    <u64values length="33">10 11 11 11 11 11 120 120 120 80 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="34">255 255 255 255 11 11 11 10 11 11 </u64values>
    <u64values length="37">11 11 120 120 120 80 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">11 11 11 11 10 11 11 11 120 120 </u64values>
    <u64values length="39">120 80 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="36">255 255 255 255 255 255 11 11 11 11 </u64values>
    <u64values length="35">11 10 11 11 120 120 120 80 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="32">255 255 11 11 11 11 11 11 10 11 </u64values>
    <u64values length="39">120 120 120 80 255 255 255 255 255 255 </u64values>
    <u64values length="40">255 255 255 255 255 255 255 255 255 255 </u64values>
    <u64values length="38">255 255 255 255 255 255 255 255 11 11 </u64values>
    <u64values length="18">11 11 11 11 11 10 </u64values>
  </distances2>
  <support name="discovery.pu"/>
  <support name="discovery.numa"/>
  <support name="discovery.numa_memory"/>
  <support name="discovery.disallowed_pu"/>
  <support name="discovery.disallowed_numa"/>
  <support name="custom.exported_support"/>
</topology>
